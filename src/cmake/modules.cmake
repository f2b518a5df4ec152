# The modules of the library, in order: each may include only those before it. The command, `cli`, comes after
# them all, and `probe` stands alone.
set(MESHPLAN_MODULES core input model hardware layout workload cost schedule simulate search calibrate capacity
                     launch report api)
