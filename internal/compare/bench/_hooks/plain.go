// This file is added to package testing where its timer stays as it is.

package testing

import _ "benchhooks/witness"
