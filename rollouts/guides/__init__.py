"""Each environment's reading guide: what its researcher chose, and what its rollouts show by themselves."""
