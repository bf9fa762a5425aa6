"""The parts of PySpark that Kindling lacks, refused by name."""

from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

NO_RDDS = "RDDs and SparkContext, which Spark Connect does not have. Use DataFrames"
MISSING_MODULES = {
    "pyspark.context": NO_RDDS,
    "pyspark.rdd": NO_RDDS,
    "pyspark.ml": "MLlib",
    "pyspark.mllib": "MLlib",
    "pyspark.pipelines": "declarative pipelines",
    "pyspark.streaming": "Spark Streaming",
}
PANDAS_ON_SPARK = "pyspark.pandas"


def refuse(feature: str) -> NoReturn:
    raise NotImplementedError(f"Kindling does not support {feature}.")


def refused(name: str, feature: str) -> type:
    """A class that can be imported and tested for, but not used."""

    class Refusing(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
            refuse(feature)

        def __getattr__(cls, attribute: str) -> NoReturn:
            if attribute.startswith("_"):
                raise AttributeError(attribute)
            refuse(feature)

    return Refusing(name, (), {})


class Refusals(Loader):
    """`pyspark.testing` imports pandas-on-Spark to test for its types, so there only the use is refused."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if feature := MISSING_MODULES.get(name):
            raise ImportError(f"Kindling does not support {feature}.", name=name)
        return ModuleSpec(name, self, is_package=True) if name.startswith(PANDAS_ON_SPARK) else None

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> type:
            if name.startswith("__"):
                raise AttributeError(name)
            return refused(name, "pandas-on-Spark. Use DataFrames, or toPandas()")

        vars(module)["__getattr__"] = attribute


def refuse_rdds() -> None:
    """The client's own messages for these speak of a JVM, or of a missing attribute."""
    import pyspark
    from pyspark.errors import PySparkAttributeError
    from pyspark.sql.connect.dataframe import DataFrame
    from pyspark.sql.connect.session import SparkSession

    for name in ("SparkContext", "RDD"):
        setattr(pyspark, name, refused(name, NO_RDDS))

    def explained(owner: Any, attribute: str) -> None:
        original = owner.__getattr__

        def lookup(self: object, name: str) -> Any:
            try:
                return original(self, name)
            except PySparkAttributeError as error:
                if name == attribute:
                    error.add_note(f"Kindling does not support {NO_RDDS}.")
                raise

        owner.__getattr__ = lookup

    explained(DataFrame, "rdd")
    explained(SparkSession, "sparkContext")
