"""The ops that only a whole graph can exercise, and the tests that cover them.

conformance_test.py accepts an entry here in place of a case. The test that an
entry names must run its graphs in a TracingSession, and pass the ops that ran to
assert_covers. Being in a graph is not enough, because a node may be pruned or
folded, or lie on a branch that is never taken.
"""

from pathlib import Path
from typing import Any

import tensorflow.compat.v1 as tf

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
        ExperimentalGroupByReducerDataset LegacyParallelInterleaveDatasetV2
        MutableDenseHashTable RewriteDataset

        AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache
        AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3
        AnonymousRandomSeedGenerator AnonymousSeedGenerator AssertCardinalityDataset
        AutoShardDataset BatchDataset BatchDatasetV2 CSVDataset CSVDatasetV2
        CacheDataset CacheDatasetV2 ConcatenateDataset DatasetCardinality
        DatasetToSingleElement DatasetToTFRecord DeleteIterator DeleteMemoryCache
        DeleteMultiDeviceIterator DeleteRandomSeedGenerator DeleteSeedGenerator
        DenseToSparseBatchDataset DirectedInterleaveDataset DummyMemoryCache
        DummySeedGenerator FilterDataset FinalizeDataset FixedLengthRecordDataset
        FixedLengthRecordDatasetV2 FlatMapDataset GeneratorDataset GetElementAtIndex
        GetOptions GlobalShuffleDataset GroupByReducerDataset GroupByWindowDataset
        IgnoreErrorsDataset IndexFlatMapDataset InitializeTableFromDataset
        InterleaveDataset Iterator IteratorFromStringHandle IteratorFromStringHandleV2
        IteratorGetDevice IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync
        IteratorToStringHandle IteratorV2 ListDataset MakeIterator MapAndBatchDataset
        MapDataset MatchingFilesDataset MaxIntraOpParallelismDataset ModelDataset
        MultiDeviceIterator MultiDeviceIteratorFromStringHandle
        MultiDeviceIteratorGetNextFromShard MultiDeviceIteratorInit
        MultiDeviceIteratorToStringHandle OneShotIterator OptimizeDataset
        OptimizeDatasetV2 OptionsDataset PaddedBatchDataset PaddedBatchDatasetV2
        ParallelBatchDataset ParallelFilterDataset ParallelInterleaveDataset
        ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3
        ParallelInterleaveDatasetV4 ParallelMapDataset ParallelMapDatasetV2
        ParseExampleDataset ParseExampleDatasetV2 PrefetchDataset
        PrivateThreadPoolDataset RandomDataset RandomDatasetV2 RangeDataset
        RebatchDataset RebatchDatasetV2 ReduceDataset RepeatDataset SamplingDataset
        ScanDataset ShardDataset ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2
        ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset
        SlidingWindowDataset SparseTensorSliceDataset TFRecordDataset TFRecordDatasetV2
        TakeDataset TakeWhileDataset TensorDataset TensorSliceDataset TextLineDataset
        UnbatchDataset UniqueDataset UnwrapDatasetVariant WeightedFlatMapDataset
        WindowDataset WrapDatasetVariant ZipDataset
    """,
    "tests/cluster/saved_iterators_test.py": """
        DatasetToGraph DatasetToGraphV2 DeserializeIterator IteratorGetModelProto
        SerializeIterator
    """,
    "tests/cluster/files_test.py": """
        GenerateVocabRemapping LoadAndRemapMatrix Save SaveSlices

        CloseSummaryWriter CreateSummaryFileWriter FixedLengthRecordReader
        FixedLengthRecordReaderV2 FlushSummaryWriter IdentityReader IdentityReaderV2
        MatchingFiles ReaderNumRecordsProduced ReaderNumRecordsProducedV2
        ReaderNumWorkUnitsCompleted ReaderNumWorkUnitsCompletedV2 ReaderRead
        ReaderReadUpTo ReaderReadUpToV2 ReaderReadV2 ReaderReset ReaderResetV2
        ReaderRestoreState ReaderRestoreStateV2 ReaderSerializeState
        ReaderSerializeStateV2 SummaryWriter TFRecordReader TFRecordReaderV2
        TextLineReader TextLineReaderV2 Timestamp WholeFileReader WholeFileReaderV2
        WriteAudioSummary WriteFile WriteGraphSummary WriteHistogramSummary
        WriteImageSummary WriteRawProtoSummary WriteScalarSummary WriteSummary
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
        Assert Case Const If PartitionedCall StatefulPartitionedCall StatelessCase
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

        TensorArray TensorArrayClose TensorArrayCloseV2 TensorArrayConcat
        TensorArrayConcatV2 TensorArrayGather TensorArrayGatherV2 TensorArrayGrad
        TensorArrayGradV2 TensorArrayGradWithShape TensorArrayPack TensorArrayRead
        TensorArrayReadV2 TensorArrayScatter TensorArrayScatterV2 TensorArraySize
        TensorArraySizeV2 TensorArraySplit TensorArraySplitV2 TensorArrayUnpack
        TensorArrayV2 TensorArrayWrite TensorArrayWriteV2

        CompositeTensorVariantFromComponents CompositeTensorVariantToComponents
        RefExit RefMerge RefNextIteration RefSelect StatefulRandomBinomial
        SymbolicGradient TensorListConcatLists TensorListPushBackBatch

        EmptyTensorList TensorListConcat TensorListConcatV2 TensorListElementShape
        TensorListFromTensor TensorListGather TensorListGetItem TensorListLength
        TensorListPopBack TensorListPushBack TensorListReserve TensorListResize
        TensorListScatter TensorListScatterIntoExistingList TensorListScatterV2
        TensorListSetItem TensorListSplit TensorListStack

        FakeParam OptionalFromValue OptionalGetValue OptionalHasValue OptionalNone
        StackCloseV2 StackPopV2 StackPushV2 StackV2
        EmptyTensorMap TensorMapErase TensorMapHasKey TensorMapInsert TensorMapLookup
        TensorMapSize TensorMapStackKeys

        FIFOQueueV2 PaddingFIFOQueueV2 QueueCloseV2 QueueDequeueManyV2
        QueueDequeueUpToV2 QueueDequeueV2 QueueEnqueueManyV2 QueueEnqueueV2
        QueueIsClosedV2 QueueSizeV2

        AccumulatorApplyGradient AccumulatorNumAccumulated AccumulatorSetGlobalStep
        AccumulatorTakeGradient AddManySparseToTensorsMap AddSparseToTensorsMap
        AnonymousHashTable AnonymousMutableDenseHashTable AnonymousMutableHashTable
        AnonymousMutableHashTableOfTensors Batch BatchFunction ConditionalAccumulator
        ConsumeMutexLock Dequantize DeserializeManySparse DeserializeSparse
        DestroyTemporaryVariable DeviceIndex FIFOQueue For LookupTableExport
        LookupTableImport LookupTableInsert
        MutableDenseHashTableV2 MutableHashTable MutableHashTableOfTensors
        MutableHashTableOfTensorsV2 MutexLock MutexV2 PaddingFIFOQueue
        ParseSequenceExample ParseSequenceExampleV2 ParseSingleExample
        ParseSingleSequenceExample PriorityQueue PriorityQueueV2 QuantizeV2 QueueClose
        QueueDequeue QueueDequeueMany QueueDequeueUpTo QueueEnqueue QueueEnqueueMany
        QueueIsClosed QueueSize RaggedCross RaggedTensorFromVariant
        RaggedTensorToVariant RaggedTensorToVariantGradient RandomShuffleQueue
        RandomShuffleQueueV2 RemoteCall ResourceAccumulatorApplyGradient
        ResourceAccumulatorNumAccumulated ResourceAccumulatorSetGlobalStep
        ResourceAccumulatorTakeGradient ResourceConditionalAccumulator RngReadAndSkip
        RngSkip ScatterNdMax ScatterNdMin SerializeManySparse SerializeSparse
        SparseAccumulatorApplyGradient SparseAccumulatorTakeGradient
        SparseConditionalAccumulator SparseCross SparseCrossHashed SparseCrossV2 Stack
        StackClose StackPop StackPush Stage StageClear StagePeek StageSize
        StatefulStandardNormal StatefulStandardNormalV2 StatefulTruncatedNormal
        StatefulUniform StatefulUniformFullInt StatefulUniformInt
        TakeManySparseFromTensorsMap TemporaryVariable Unbatch UnbatchGrad Unstage
    """
    + " ".join(OPTIMISERS + SCATTERS),
}

COVERING_TEST = {op: test for test, ops in _OPS_OF_TEST.items() for op in ops.split()}


def unoptimised() -> Any:
    """A config under which no pass removes or rewrites a node."""
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    return config


def _nodes_that_ran(metadata: Any) -> list[Any]:
    """The nodes of a traced step's plan whose kernels ran.

    A node that has functions, such as an If, has no step stats of its own. It ran
    if a node that ran has read its output, or if its output was fetched.
    """
    plan = {
        node.name: node for graph in metadata.partition_graphs for node in graph.node
    }
    timed = {
        node.node_name
        for device in metadata.step_stats.dev_stats
        for node in device.node_stats
    }
    ran = [node for node in plan.values() if node.name in timed or node.op == "_Retval"]
    pending = list(ran)
    while pending:
        reader = pending.pop()
        # These two run even if an input does not.
        for tensor in [] if reader.op in {"Merge", "_Send"} else reader.input:
            producer = plan.get(tensor.partition(":")[0])
            if (
                producer
                and producer.name not in timed
                and any(
                    attr.func.name or attr.list.func for attr in producer.attr.values()
                )
            ):
                timed.add(producer.name)
                ran.append(producer)
                pending.append(producer)
    return ran


class TracingSession:
    """Wraps a session on the daemon, and learns from its traces which ops ran.

    Only steps that succeed count. Tracing is slow, so it ends once every op in
    `wanted` has been seen.

    Attributes:
      ran: The ops that have run on a device of the given type.
    """

    def __init__(self, session: Any, wanted: set[str], device: str = "CPU") -> None:
        self._session, self._wanted, self._device = session, wanted, device
        self.ran: set[str] = set()

    def run(self, fetches: Any, feeds: Any = None) -> Any:
        if self._wanted <= self.ran:
            return self._session.run(fetches, feeds)
        options = tf.RunOptions(
            trace_level=tf.RunOptions.SOFTWARE_TRACE, output_partition_graphs=True
        )
        metadata = tf.RunMetadata()
        values = self._session.run(fetches, feeds, options, metadata)
        self.ran |= {
            node.op
            for node in _nodes_that_ran(metadata)
            if f"device:{self._device}:" in node.device
        }
        return values


def listed_ops(test_file: str) -> set[str]:
    """The ops that a test must run. `test_file` is the caller's __file__."""
    listed = {op for op, test in COVERING_TEST.items() if Path(test_file).match(test)}
    assert listed, f"graph_level.py lists no op for {test_file}"
    return listed


def assert_covers(test_file: str, ran: set[str]) -> None:
    missing = listed_ops(test_file) - ran
    assert not missing, f"no step of {test_file} ran {', '.join(sorted(missing))}"
