from npusim.frontends.python.c_api.reference import reference_tables

TABLES = {"calls": reference_tables}
QUICK = ("calls",)
