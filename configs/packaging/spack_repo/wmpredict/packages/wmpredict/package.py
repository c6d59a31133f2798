# Only Spack can import what a recipe uses.
# mypy: ignore-errors
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Wmpredict(CMakePackage):
    """Predicts the memory of MPI programs at scale from a few small traced runs."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("main", branch="main")

    variant("mpi", default=True, description="Let merge, analyze and fit run under an MPI launcher")
    variant("otf2", default=True, description="Read and write OTF2")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11@2.1:")
    depends_on("eigen@3.4:")
    depends_on("elfutils")
    depends_on("fmt@9:12")
    depends_on("nlohmann-json@3.11:")
    depends_on("yaml-cpp@0.7:")
    depends_on("zlib-api")
    depends_on("mpi", when="+mpi")
    depends_on("otf2@3:", when="+otf2")

    conflicts("%gcc@:10", msg="wmpredict needs C++20")

    def cmake_args(self):
        return [
            self.define_from_variant("WMPREDICT_MPI", "mpi"),
            self.define_from_variant("WMPREDICT_OTF2", "otf2"),
        ]
