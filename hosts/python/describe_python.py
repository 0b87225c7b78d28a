"""Prints what the build needs to know of the interpreter that runs this, or why it will not do."""

import os
import sys
import sysconfig

headers = sysconfig.get_path("include")
if sys.implementation.name != "cpython" or not (3, 11) <= sys.version_info[:2] <= (3, 15):
    sys.exit("it is not CPython 3.11 to 3.15")
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("it is a free-threaded build")
if not os.path.exists(os.path.join(headers, "Python.h")):
    sys.exit("it has no headers in " + headers + " (on Debian, install python3-dev)")
print(sys.version_info.minor, sysconfig.get_config_var("SOABI"), headers, sep="\n")
