from auditplatform.demo.lab import Lab


def fill(lab: Lab) -> None:
    pass
