"""The parameters of each part. An algorithm's parameters inherit from those of its parts."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from app.learn.candidates import Params
from app.learn.geometry.graph import EdgeWeights, LaplacianKind
from app.learn.parameters import Cost, SampleRows, ScalingChoice

Neighbors: TypeAlias = Annotated[
    int, Field(ge=1, le=100, description="How many nearest rows each row is joined to.")
]


class _BasisParams(Params):
    scaling: ScalingChoice = None
    kernel_width: float | None = Field(
        None,
        ge=1e-6,
        le=1e12,
        description="The distance between scaled rows over which a basis function changes: "
        "σ in exp(−d²/σ²). Only the `rbf` kernel and nodes have one.",
    )


class KernelParams(_BasisParams):
    kernel: Literal["rbf", "linear", "cosine", "polynomial"] = Field(
        "rbf", description="The similarity of two rows. Each has 1 added, for the bias."
    )
    degree: int = Field(3, ge=1, le=5, description="The degree of the `polynomial` kernel.")
    landmarks: int | None = Field(
        None,
        ge=1,
        le=100_000_000,
        description="The most rows that the kernel is built on. It is exact when all rows are.",
    )


class NodeParams(_BasisParams):
    node_type: Literal["gaussian", "sigmoid"] | None = Field(
        None, description="Nodes exp(−b‖x − a‖²) or sigmoid(a·x + b), with random a and b."
    )
    nodes: int | None = Field(None, ge=1, le=20_000, description="The number of random nodes.")


class PenaltyParams(Params):
    graph_weight: float | None = Field(
        None,
        ge=0,
        le=1e9,
        description="Weight of the penalty on scores that differ between neighbours. "
        "0 uses no graph and no unlabeled rows.",
    )
    neighbors: Neighbors = 10
    sample_rows: SampleRows = 200_000
    project: bool | None = Field(
        None,
        description="Build the basis, like the graph, on 64 principal components. "
        "By default this is done for many rows, where it is faster and more accurate.",
    )


class GraphParams(PenaltyParams):
    edge_weights: EdgeWeights = Field(
        "heat", description="1 for every edge, or exp(−4d²/d_k²), with d_k the farthest neighbour."
    )
    laplacian: LaplacianKind | None = Field(None, description="D − W, or I − D^(−1/2) W D^(−1/2).")


class LatentGraphParams(GraphParams):
    latent_weight: float = Field(
        1.0,
        ge=0.1,
        le=1e9,
        description="How closely scores must follow the latent labels, as a multiple of "
        "`graph_weight` (the paper's γ₃/γ₂). A large value gives `mclapsvm`.",
    )


class CodeParams(PenaltyParams):
    neighbors: Neighbors = 20
    sparsity: float = Field(
        0.05,
        ge=1e-4,
        le=0.9,
        description="The ℓ1 weight in each row's code, as a share of the least that empties it.",
    )


class SquaredParams(Params):
    cost: Cost = None
    single_output: bool = Field(
        False,
        description="Fit one output to the class numbers and predict the nearest class. "
        "It suits only two classes or ordered ones.",
    )


class HingeParams(Params):
    cost: Cost = None
    duality_gap: float = Field(
        1e-3,
        ge=0,
        le=1,
        description="The relative duality gap at which the solver stops. "
        "The model reports the gap that was reached.",
    )
