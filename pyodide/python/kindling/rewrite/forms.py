"""How each operation is written in each dialect."""

import ast
import datetime
import decimal
import enum
import math
import re
from collections.abc import Sequence

from kindling.rewrite.terms import NONE, Term, Untranslatable

LONGEST = 4_000


class Dialect(enum.IntEnum):
    SPARK = 0
    PYTHON = 1
    PANDAS = 2
    ARROW = 3


def _operator(symbol: str, arrow: str) -> tuple[str, ...]:
    return (f"$0 {symbol} @1", f"@0 {symbol} @1", f"@0 {symbol} @1", f"pc.{arrow}(@0, @1)")


def _text(spark: str, python: str, arrow: str) -> tuple[str, ...]:
    return (spark, f"@0.{python}", f"@0.str.{python}", arrow)


def _date_part(spark: str, python: str) -> tuple[str, ...]:
    return (f"F.{spark}($0)", f"@0.{python}", f"@0.dt.{python}", f"pc.{python}(@0)")


def _math(name: str, spark: str = "", arrow: str = "") -> tuple[str, ...]:
    return (f"F.{spark or name}($0)", f"math.{name}(@0)", f"np.{name}(@0)", f"pc.{arrow or name}(@0)")


# By dialect; a short or empty entry means that there is none. `@n` is an argument, and `$n` the same as a Spark
# column even if it is a constant. `*` stands for all of them.
FORMS: dict[str, tuple[str, ...]] = {
    "+": _operator("+", "add"),
    "-": _operator("-", "subtract"),
    "*": _operator("*", "multiply"),
    "/": ("$0 / @1", "@0 / @1", "@0 / @1", "pc.divide(pc.multiply(@0, 1.0), @1)"),
    "//": ("F.floor($0 / @1)", "@0 // @1", "@0 // @1", "pc.floor(pc.divide(pc.multiply(@0, 1.0), @1))"),
    "%": (
        "F.pmod($0, @1)",
        "@0 % @1",
        "@0 % @1",
        "pc.subtract(@0, pc.multiply(pc.floor(pc.divide(pc.multiply(@0, 1.0), @1)), @1))",
    ),
    "**": _operator("**", "power"),
    "try /": ("F.try_divide($0, $1)",),
    "negate": ("-$0", "-@0", "-@0", "pc.negate(@0)"),
    "==": _operator("==", "equal"),
    "!=": _operator("!=", "not_equal"),
    "<": _operator("<", "less"),
    "<=": _operator("<=", "less_equal"),
    ">": _operator(">", "greater"),
    ">=": _operator(">=", "greater_equal"),
    "same": ("$0.eqNullSafe(@1)", "@0 == @1", "@0 == @1", "pc.fill_null(pc.equal(@0, @1), False)"),
    "and": ("$0 & $1", "@0 and @1", "@0 & @1", "pc.and_kleene(@0, @1)"),
    "or": ("$0 | $1", "@0 or @1", "@0 | @1", "pc.or_kleene(@0, @1)"),
    "not": ("~$0", "not @0", "~@0", "pc.invert(@0)"),
    "is null": ("$0.isNull()", "@0 is None", "@0.isna()", "pc.is_null(@0)"),
    "is not null": ("$0.isNotNull()", "@0 is not None", "@0.notna()", "pc.is_valid(@0)"),
    "is nan": ("F.isnan($0)", "math.isnan(@0)", "@0.isna()", "pc.is_nan(@0)"),
    "in": ("$0.isin(@1)", "@0 in @1", "@0.isin(@1)", "pc.is_in(@0, pa.array(@1))"),
    "coalesce": ("F.coalesce($*)", "@1 if @0 is None else @0", "@0.fillna(@1)", "pc.coalesce(@0, @1)"),
    "abs": ("F.abs($0)", "abs(@0)", "@0.abs()", "pc.abs(@0)"),
    "round": ("F.bround($0, @1)", "round(@0, @1)", "@0.round(@1)", "pc.round(@0, @1)"),
    "least": ("F.least($*)", "min(@*)", "np.minimum(@*)", "pc.min_element_wise(@*)"),
    "greatest": ("F.greatest($*)", "max(@*)", "np.maximum(@*)", "pc.max_element_wise(@*)"),
    "floor": _math("floor"),
    "ceil": _math("ceil"),
    "sqrt": _math("sqrt"),
    "exp": _math("exp"),
    "log": _math("log", arrow="ln"),
    "log2": _math("log2"),
    "log10": _math("log10"),
    "log1p": _math("log1p"),
    "sin": _math("sin"),
    "cos": _math("cos"),
    "tan": _math("tan"),
    **{name: (f"F.{name}($*)",) for name in ("asin", "acos", "atan", "atan2", "tanh", "hypot", "radians", "degrees")},
    "cast": ("$0.cast(@1)",),
    "try cast": ("$0.try_cast(@1)",),
    "to int": ("$0.cast('long')", "int(@0)", "@0.astype('int64')", "pc.cast(@0, pa.int64(), safe=False)"),
    "to float": ("$0.cast('double')", "float(@0)", "@0.astype('float64')", "pc.cast(@0, pa.float64())"),
    "to text": ("$0.cast('string')", "str(@0)", "@0.astype(str)", "pc.cast(@0, pa.string())"),
    "format": ("F.format_string(@0, $1)",),
    "concat": (
        "F.concat($*)",
        "''.join([@*])",
        "functools.reduce(operator.add, [@*])",
        "pc.binary_join_element_wise(@*, '')",
    ),
    "length": ("F.length($0)", "len(@0)", "@0.str.len()", "pc.utf8_length(@0)"),
    "upper": _text("F.upper($0)", "upper()", "pc.utf8_upper(@0)"),
    "lower": _text("F.lower($0)", "lower()", "pc.utf8_lower(@0)"),
    "title": _text("F.initcap($0)", "title()", "pc.utf8_title(@0)"),
    "strip": _text("F.trim($0)", "strip()", "pc.utf8_trim_whitespace(@0)"),
    "lstrip": _text("F.ltrim($0)", "lstrip()", "pc.utf8_ltrim_whitespace(@0)"),
    "rstrip": _text("F.rtrim($0)", "rstrip()", "pc.utf8_rtrim_whitespace(@0)"),
    "strip these": _text("F.btrim($0, $1)", "strip(@1)", "pc.utf8_trim(@0, @1)"),
    "lstrip these": _text("F.ltrim($0, $1)", "lstrip(@1)", "pc.utf8_ltrim(@0, @1)"),
    "rstrip these": _text("F.rtrim($0, $1)", "rstrip(@1)", "pc.utf8_rtrim(@0, @1)"),
    "startswith": _text("$0.startswith(@1)", "startswith(@1)", "pc.starts_with(@0, @1)"),
    "endswith": _text("$0.endswith(@1)", "endswith(@1)", "pc.ends_with(@0, @1)"),
    "contains": ("$0.contains(@1)", "@1 in @0", "@0.str.contains(@1, regex=False)", "pc.match_substring(@0, @1)"),
    "find": _text("F.instr($0, @1) - 1", "find(@1)", "pc.find_substring(@0, @1)"),
    "count": _text("F.regexp_count($0, $2)", "count(@1)", "pc.count_substring(@0, @1)"),
    "replace": _text("F.replace($0, $1, $2)", "replace(@1, @2)", "pc.replace_substring(@0, @1, @2)"),
    "rjust": _text("F.lpad($0, @1, @2)", "rjust(@1, @2)", "pc.utf8_lpad(@0, @1, @2)"),
    "ljust": _text("F.rpad($0, @1, @2)", "ljust(@1, @2)", "pc.utf8_rpad(@0, @1, @2)"),
    "repeat": ("F.repeat($0, @1)", "@0 * @1", "@0 * @1", "pc.binary_repeat(@0, @1)"),
    "reverse": ("F.reverse($0)", "@0[::-1]", "@0.str[::-1]", "pc.utf8_reverse(@0)"),
    # The Python bounds, then Spark's start and length.
    "slice": ("F.substring($0, @3, @4)", "@0[@1:@2]", "@0.str[@1:@2]", "pc.utf8_slice_codeunits(@0, @1, @2)"),
    "rest": ("F.substr($0, $2)", "@0[@1:]", "@0.str[@1:]", "pc.utf8_slice_codeunits(@0, @1)"),
    "split": (
        "F.split($0, @1)",
        "re.split(@1, @0)",
        "@0.str.split(@1, regex=True)",
        "pc.split_pattern_regex(@0, @1)",
    ),
    "words": ("F.regexp_extract_all($0, F.lit('\\\\S+'), 0)", "@0.split()", "@0.str.split()"),
    "matches": (
        "$0.rlike(@1)",
        "bool(re.search(@1, @0))",
        "@0.str.contains(@1)",
        "pc.match_substring_regex(@0, @1)",
    ),
    "extract": ("F.regexp_extract($0, @1, @2)", "re.search(@1, @0)[@2]"),
    "extract all": ("F.regexp_extract_all($0, $1, @2)", "re.findall(@1, @0)", "@0.str.findall(@1)"),
    # The replacement as Python writes it, then as Java does.
    "substitute": (
        "F.regexp_replace($0, @1, @3)",
        "re.sub(@1, @2, @0)",
        "@0.str.replace(@1, @2, regex=True)",
        "pc.replace_substring_regex(@0, @1, @2)",
    ),
    "json": ("F.get_json_object($0, @1)",),
    "items": ("F.array($*)",),
    "size": ("F.size($0)", "len(@0)", "@0.str.len()", "pc.list_value_length(@0)"),
    "item": ("$0[@1]", "@0[@1]", "@0.str[@1]", "pc.list_element(@0, @1)"),
    "field": ("$0[@1]", "@0[@1]", "@0[@1]", "pc.struct_field(@0, @1)"),
    "item from end": ("F.element_at($0, @1)", "@0[@1]", "@0.str[@1]"),
    "has item": ("F.array_contains($0, @1)",),
    "join": ("F.array_join($0, @1)", "@1.join(@0)", "@0.str.join(@1)", "pc.binary_join(@0, @1)"),
    "array min": ("F.array_min($0)",),
    "array max": ("F.array_max($0)",),
    "sorted": ("F.array_sort($0)",),
    "sum": ("F.aggregate($0, F.lit(0).cast(@1), lambda total, item: total + item)",),
    "year": _date_part("year", "year"),
    "month": _date_part("month", "month"),
    "day": _date_part("dayofmonth", "day"),
    "hour": _date_part("hour", "hour"),
    "minute": _date_part("minute", "minute"),
    "second": _date_part("second", "second"),
    "weekday": ("F.weekday($0)", "@0.weekday()", "pd.to_datetime(@0).dt.weekday", "pc.day_of_week(@0)"),
    "to date": ("F.to_date($0)", "@0.date()", "@0.dt.date", "pc.cast(@0, pa.date32())"),
    # The pattern as Python writes it, then as Java does.
    "strftime": (
        "F.date_format($0, @2)",
        "@0.strftime(@1)",
        "pd.to_datetime(@0).dt.strftime(@1)",
        "pc.strftime(@0, @1)",
    ),
    "strptime": ("F.to_timestamp($0, @2)", "", "pd.to_datetime(@0, format=@1)"),
    "try strptime": ("F.try_to_timestamp($0, $2)",),
    "add days": ("F.date_add($0, @1)",),
    "shift": ("F.timestamp_add(@1, $2, $0)",),
    "days between": ("F.datediff($0, $1)",),
    "make date": ("F.make_date($*)",),
}
_PLACEHOLDER = re.compile(r"([$@])(\d+|\*)")


def render(term: Term, dialect: Dialect, arguments: Sequence[str], functions: str = "F") -> str:
    """The source of an expression. `arguments` is the source of each, and `functions` names PySpark's module."""

    def write(term: Term, as_column: bool) -> str:
        if term.op == "argument":
            return f"({arguments[term.value]})"
        if term.is_constant:
            text = term.name if term.name and dialect == Dialect.SPARK else _literal(term.value)
            return f"{functions}.lit({text})" if as_column and dialect == Dialect.SPARK else f"({text})"
        form = (_choice_form(term, dialect) if term.op == "if" else _form(term.op, dialect)).replace(
            "F.", f"{functions}."
        )
        args = _branches(term) if term.op == "if" and dialect == Dialect.SPARK else term.args

        def fill(found: re.Match[str]) -> str:
            chosen = args if found[2] == "*" else [args[int(found[2])]]
            return ", ".join(write(arg, found[1] == "$") for arg in chosen)

        text = f"({_PLACEHOLDER.sub(fill, form)})"
        if len(text) > 4 * LONGEST:
            raise Untranslatable
        return text

    # Parsing drops the brackets that are not needed.
    text = ast.unparse(ast.parse(write(term, as_column=True)))
    if len(text) > LONGEST:
        raise Untranslatable
    return text


def _form(op: str, dialect: Dialect) -> str:
    form = FORMS.get(op, ())[dialect : dialect + 1]
    if not form or not form[0]:
        raise Untranslatable
    return form[0]


def _branches(term: Term) -> list[Term]:
    """Tests and their results in turn, then what is left."""
    found: list[Term] = []
    while term.op == "if":
        found += term.args[:2]
        term = term.args[2]
    return [*found, term]


def _choice_form(term: Term, dialect: Dialect) -> str:
    if dialect != Dialect.SPARK:
        forms = ("@1 if @0 else @2", "pd.Series(np.where(@0, @1, @2))", "pc.if_else(pc.fill_null(@0, False), @1, @2)")
        return forms[dialect - 1]
    *pairs, last = _branches(term)
    whens = "".join(f".when(${test}, @{test + 1})" for test in range(0, len(pairs), 2))
    return f"F{whens}" if last.type == NONE else f"F{whens}.otherwise(@{len(pairs)})"


def _literal(value: object) -> str:
    if isinstance(value, list | tuple | set | frozenset):
        items = [_literal(item) for item in value]
        return f"[{', '.join(items if isinstance(value, list | tuple) else sorted(items))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, decimal.Decimal):
        return str(value)
    if type(value) is datetime.date:
        return repr(value.isoformat())
    if value is None or type(value) in (int, float, str, bool):
        return repr(value)
    raise Untranslatable
