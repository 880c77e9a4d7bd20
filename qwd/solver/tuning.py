"""Every constant of the solver that was tuned. None changes a result, only how soon it comes.

Times are one core's, in nanoseconds. In brackets stands the row of `benchmarks.distance`, or the
benchmark, that shows a constant's effect. A spread is how much dearer a row's typical candidate
is than its best.
"""

from typing import NamedTuple

# --- Routes ---
# Shortest paths beat a pool up to so many rows and columns: if all masses are equal, and if not.
MOST_SMALL_NODES = {True: 2048, False: 450}  # [loss]
LEAST_MERGED_SHARE = 0.05  # fewer repeats than this are not worth unequal masses [collapsed]
# A solve stalls once it has worked for POT's least time, fixed + factor · pairs^power. That is far
# shorter if costs tie, as they do if this share of swaps is free; small problems are not asked.
POT_NANOSECONDS = {False: (4e8, 1.4, 1.25), True: (2e8, 5, 1)}  # [ties]
TIED_SHARE, LEAST_TIED = 0.04, 1000 * 1000
STEP_NANOSECONDS, SWEEP_NANOSECONDS = 5, 4  # what a step of the simplex, and a swept pair, count

# --- Costs ---
PRODUCTS_IN_SELECTION = 64  # offering a pair takes as long as so many 8-bit products
FLOAT_PRODUCTS_A_NANOSECOND = 40
PAIR_NANOSECONDS, BYTES_A_NANOSECOND = 150, 10  # to list a pair in doubt, and to fetch its member
SELECTION_ROOM = 3  # a row is offered so many times its candidates between prunings [1,000]
FEW_DIMENSIONS = 32  # up to here, differences beat a float product [cloud]
TILE_ENTRIES = 1 << 19  # enough to hide Python's overhead [collapsed]
PACKED_BYTES = 800_000  # a stripe of rows that about fills the L2 cache [noise]
CACHED_BYTES = 1 << 24  # rows that stay in the L3 cache while their pairs are worked out [50,000]
NANOSECONDS_FOR_A_THREAD = 3e6  # less work than this is over before a thread would start
NANOSECONDS_FOR_A_TASK = 5e7  # or before a Dask worker would hear of it
# A matrix is stored if an entry takes longer than the first; or, if it is large, than the second.
NANOSECONDS_TO_STORE, LARGE_MATRIX_BYTES = (3, 20), 1 << 27  # [1,000] [collapsed]
CUDA_CORES = 300  # a GPU scans about as fast as so many cores [gpu]
SECONDS_FOR_CUDA = {True: 0.3, False: 15.0}  # of CPU products, if torch is loaded and if not [gpu]

# --- Sketches ---
LEAST_TO_SKETCH = 3e7  # the time of a whole product under which choosing a sketch cannot pay
SKETCH_SAMPLE = (128, 512)  # the least and most members of a set that choose it [10,000]
SKETCH_SHARE = 0.6  # of the plain time, that a sketch may take before any pair in doubt [noise]
SKETCH_OVERHEAD = 4000  # a member, for solving twice [float]
ESTIMATE_SHARE = 0.5  # of the bounds' depth; shorter estimates miss good pairs [50,000]
CHROMA_SCALE = 0.36  # the side of a sketch's chroma, as a share of its grey's [flowers]
SKETCHED_VALUES = 1 << 20  # at a time; with fewer, threads wait for Python [50,000]
MOST_IN_DOUBT, PAIRS_IN_DOUBT_AT_ONCE = 2048, 1 << 21  # of a row, and of all; they bound memory

# --- Candidates ---
CANDIDATES = 64  # of a row, so that its floor outlasts the solve [noise]
ROUNDED_CANDIDATES = 96  # where it must outlast the errors of rounding too [features]
ROUGH_CANDIDATES = 32  # where no proof is needed [50,000]
TRUE_CANDIDATES = 16  # where potentials are nearly final [50,000]
MARGIN = 0.2  # in spreads, by which those may then rise; more leaves more in doubt [50,000]
WIDENING = 20  # of the margin, where much mass is still unplaced [a set and most of itself]
REPRICED_BAND = (0.3, 5)  # in spreads, and in median errors of an estimate [50,000]
POOL_GROWTH = 4.5  # how far a pool may outgrow what one sweep gives
RUNNERS_UP, RUNNER_UP_THINNINGS = 8, (16, 64, 256, 1024)  # so many from each thin sample [cloud]
MOST_RESCANS = 4  # each doubles the pairs taken from a row or column
RESCAN_SHARE = 0.4  # of a sweep's work, beyond which a fresh sweep is the better buy

# --- First potentials ---
LEAST_TO_SAMPLE = 400
SAMPLE_THINNING = 7  # a thinner sample is cheaper, but risks a second sweep [noise]
# Costs are crowded if a line's 512th best, or its median, is so many times as far from the best as
# its 32nd; or if the mean step between its sorted costs is so many times the median.
CROWDING = (5, 40, 30)  # [collapsed] [cloud]
THIN_CANDIDATES, THINNINGS = 32, (256, 64, 16, 4)  # the pools on which they are then annealed


# --- Sinkhorn's method ---
class Stage(NamedTuple):
    temperature: float  # in spreads
    iterations: int  # of a round
    leash: int  # the temperatures that a potential may move in a round
    rounds: int = 1  # at most


# Mass travels far only while it is warm, and what is left takes the simplex long [house numbers].
WARM = (Stage(0.2, 12, 12), Stage(0.2, 30, 8, 4), Stage(0.1, 30, 8, 8))
COLD = tuple(Stage(0.05 / 2**k, 25, 4) for k in range(4))
REPRICED, MOST_REPRICINGS = (Stage(0.1, 30, 8),), 4  # once the best have true costs [50,000]
PRICED = (Stage(0.05, 25, 8, 6), *COLD[1:])  # and once all have
ON_THIN_POOLS = (Stage(0.3, 12, 12), Stage(0.1, 24, 12))  # [collapsed]
ON_THE_LAST_THIN_POOL = (Stage(0.04, 40, 12), Stage(0.015, 50, 12))
RUNAWAY = 1.5  # in spreads above its floor, at which a line is scanned again [house numbers]
SETTLED_FLOW, SETTLED_ROWS = 4e-4, 10  # a stage ends once only this share, and so many, are left
ROUGH_FLOW, REPRICED_FLOW = 0.02, 0.001  # the shares that rough, and repriced, potentials may leave

# --- The penalty on artificial flow ---
FIRST_PENALTY = 0.04  # in spreads. A small one keeps the tree shallow while most mass is placed.
FALLING_FLOW = 0.7  # it doubles for as long as that cuts the flow to this share
RELEASES, RELEASED_SHARE = 2, 0.01  # how often, and for how few nodes, it rises alone [50,000]
PENALTY_JUMP, JUMPS_BEFORE_A_SWEEP = 32, 2  # once the pool has no more to offer [collapsed]
