import sys

from coopsite.entry import main

sys.exit(main())
