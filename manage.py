#!/usr/bin/env python
from auditplatform.cli import main

if __name__ == "__main__":
    main()
