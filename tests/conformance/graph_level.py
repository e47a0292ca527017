"""The ops that only a whole graph can exercise, and the tests that cover them.

conformance_test.py accepts an entry here in place of a case. The test that an
entry names must pass its graphs to assert_covers, so that the entry cannot
outlive the coverage.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

_BOTH_STYLES = ["", "Resource"]
_RULES_FOR_ROWS = [
    "Adadelta",
    "Adagrad",
    "AdagradDA",
    "AdagradV2",
    "CenteredRMSProp",
    "Ftrl",
    "FtrlV2",
    "Momentum",
    "ProximalAdagrad",
    "ProximalGradientDescent",
    "RMSProp",
]
_DENSE_RULES = ["AdaMax", "Adam", "AddSign", "GradientDescent", "PowerSign"]

OPTIMISERS = [
    *(
        f"{style}Apply{rule}"
        for style in _BOTH_STYLES
        for rule in _RULES_FOR_ROWS + _DENSE_RULES
    ),
    *(
        f"{style}SparseApply{rule}"
        for style in _BOTH_STYLES
        for rule in _RULES_FOR_ROWS
    ),
    "ResourceApplyAdamWithAmsgrad",
    "ResourceApplyKerasMomentum",
    "ResourceSparseApplyKerasMomentum",
]
SCATTERS = [
    *(
        f"{style}Scatter{kind}"
        for style in _BOTH_STYLES
        for kind in [
            "Update",
            "Add",
            "Sub",
            "Mul",
            "Div",
            "Min",
            "Max",
            "NdUpdate",
            "NdAdd",
            "NdSub",
        ]
    ),
    "ResourceScatterNdMin",
    "ResourceScatterNdMax",
]

_OPS_OF_TEST = {
    "tests/cluster/collectives_test.py": """
        CollectiveBcastRecv CollectiveBcastRecvV2 CollectiveBcastSend
        CollectiveBcastSendV2 CollectiveGather CollectiveGatherV2 CollectiveReduce
        CollectiveReduceV2
    """,
    "tests/cluster/datasets_test.py": """
        BatchDatasetV2 CacheDatasetV2 ConcatenateDataset FilterDataset FlatMapDataset
        MapDataset OptionsDataset ParallelMapDatasetV2 PrefetchDataset RangeDataset
        RepeatDataset ShuffleDataset ShuffleDatasetV3 SkipDataset TakeDataset
        TensorDataset TensorSliceDataset ZipDataset

        AnonymousIteratorV3 DatasetCardinality DummyMemoryCache DummySeedGenerator
        GetOptions IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync
        IteratorV2 MakeIterator
    """,
    "tests/master/checkpoint_test.py": """
        MergeV2Checkpoints ReadFile Restore RestoreSlice RestoreV2 SaveV2
        ShardedFilename ShardedFilespec
    """,
    "tests/conformance/lookup_table_test.py": """
        HashTable HashTableV2 InitializeTable InitializeTableFromTextFile
        InitializeTableFromTextFileV2 InitializeTableV2 LookupTableExportV2
        LookupTableFind LookupTableFindV2 LookupTableImportV2 LookupTableInsertV2
        LookupTableRemoveV2 LookupTableSize LookupTableSizeV2 MutableHashTableV2
    """,
    "tests/conformance/whole_graph_test.py": """
        Assert Case If PartitionedCall StatefulPartitionedCall StatelessCase
        StatelessIf StatelessWhile While

        ControlTrigger Enter Exit LoopCond Merge NextIteration RefEnter RefSwitch Switch

        Assign AssignAdd AssignSub CountUpTo IsVariableInitialized RefIdentity
        StridedSliceAssign Variable VariableV2

        AssignAddVariableOp AssignSubVariableOp AssignVariableOp DestroyResourceOp
        DisableCopyOnRead ReadVariableOp ResourceCountUpTo ResourceGather
        ResourceGatherNd ResourceStridedSliceAssign VarHandleOp VariableShape
        VarIsInitializedOp

        TensorArrayCloseV3 TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayGradV3
        TensorArrayReadV3 TensorArrayScatterV3 TensorArraySizeV3 TensorArraySplitV3
        TensorArrayV3 TensorArrayWriteV3

        EmptyTensorList TensorListConcat TensorListConcatV2 TensorListElementShape
        TensorListFromTensor TensorListGather TensorListGetItem TensorListLength
        TensorListPopBack TensorListPushBack TensorListReserve TensorListResize
        TensorListScatter TensorListScatterIntoExistingList TensorListScatterV2
        TensorListSetItem TensorListSplit TensorListStack

        FakeParam OptionalFromValue OptionalGetValue OptionalHasValue OptionalNone
        StackCloseV2 StackPopV2 StackPushV2 StackV2

        FIFOQueueV2 PaddingFIFOQueueV2 QueueCloseV2 QueueDequeueManyV2
        QueueDequeueUpToV2 QueueDequeueV2 QueueEnqueueManyV2 QueueEnqueueV2
        QueueIsClosedV2 QueueSizeV2
    """
    + " ".join(OPTIMISERS + SCATTERS),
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
