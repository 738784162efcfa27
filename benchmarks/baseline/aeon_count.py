"""AEON's count of fixed points: `python aeon_count.py MODEL.bnet` prints it and the CPU seconds."""

import sys
import time

import biodivine_aeon as aeon

start = time.process_time()
model = aeon.BooleanNetwork.from_file(sys.argv[1], repair_graph=True)
for node in model.variables():
    if model.get_update_function(node) is None:  # an input, which keeps its value
        model.ensure_regulation({"source": node, "target": node})
        model.set_update_function(node, model.get_variable_name(node))
count = aeon.FixedPoints.symbolic(aeon.AsynchronousGraph(model)).cardinality()
print(count, time.process_time() - start)
