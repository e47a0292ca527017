"""The ops that only a whole graph can exercise, and the tests that cover them.

conformance_test.py accepts an entry here in place of a case. The test that an
entry names must pass its graphs to assert_covers, so that the entry cannot
outlive the coverage.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

_OPS_OF_TEST = {
    "tests/conformance/lookup_table_test.py": """
        HashTableV2 InitializeTableFromTextFileV2 LookupTableFindV2
        LookupTableImportV2 LookupTableSizeV2 MutableHashTableV2
    """,
    "tests/conformance/whole_graph_test.py": """
        Assert Case If PartitionedCall StatefulPartitionedCall StatelessCase
        StatelessIf StatelessWhile While

        Enter Exit LoopCond Merge NextIteration RefEnter RefSwitch Switch

        ApplyGradientDescent Assign AssignAdd AssignSub IsVariableInitialized
        Variable VariableV2

        AssignAddVariableOp AssignSubVariableOp AssignVariableOp
        DisableCopyOnRead ReadVariableOp ResourceApplyGradientDescent
        ResourceGather VarHandleOp VarIsInitializedOp

        TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayReadV3
        TensorArrayScatterV3 TensorArraySizeV3 TensorArrayV3 TensorArrayWriteV3
        TensorListFromTensor TensorListGetItem TensorListLength
        TensorListReserve TensorListSetItem TensorListStack
    """,
}

COVERING_TEST = {op: test for test, ops in _OPS_OF_TEST.items() for op in ops.split()}


def assert_covers(test_file: str, graph_defs: Iterable[Any]) -> None:
    """Fails unless the graphs or their functions hold each op listed for the test.

    `test_file` is the caller's __file__.
    """
    listed = {op for op, test in COVERING_TEST.items() if Path(test_file).match(test)}
    assert listed, f"graph_level.py lists no op for {test_file}"
    for graph in graph_defs:
        for nodes in [graph.node, *(f.node_def for f in graph.library.function)]:
            listed -= {node.op for node in nodes}
    assert not listed, f"no graph of {test_file} has {', '.join(sorted(listed))}"
