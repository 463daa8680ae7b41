# Includes point one way. Reads C files named from the top of the project and reports each include that does not.

BEGIN {
    # What the files under a folder may include. The longest folder that fits a file applies.
    allowed["common"] = "common"
    allowed["connectors"] = "connectors|common"
    allowed["mapping"] = "mapping|connectors|common"
    allowed["mapping/jobs"] = "mapping/jobs|connectors|common"
    allowed["fs"] = "fs|mapping/jobs|connectors|common"
    allowed["tools/lakegate"] = "tools/lakegate|fs|mapping|connectors|common"
    # A simulator that shared protocol code with the client would share its mistakes.
    allowed["tools/lakesim"] = "tools/lakesim|common"
    allowed["tests"] = "tests|tools|fs|mapping|connectors|common"
}

/^#include "/ {
    folder = FILENAME
    while (!(folder in allowed) && sub(/\/[^\/]*$/, "", folder))
        ;
    if (!(folder in allowed) || $2 !~ "^\"(" allowed[folder] ")/" || $2 ~ /\.\./) {
        print FILENAME ":" FNR ": " folder " may not include " $2
        wrong = 1
    }
}

END { exit wrong }
