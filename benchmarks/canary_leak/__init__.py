"""Can a classifier that sees all that the browser sees tell canaries from real work?"""
