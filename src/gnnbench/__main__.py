import sys

from gnnbench.cli.main import main
from gnnbench.machine import claim_process

if __name__ == "__main__":
    claim_process()
    sys.exit(main(sys.argv[1:]))
