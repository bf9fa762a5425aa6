"""Reads a function's syntax tree as one term. It never calls the user's code."""

import ast
import builtins
import enum
import inspect
import re
import types
from collections.abc import Callable, Sequence
from typing import Any

from kindling.rewrite import calls, operators
from kindling.rewrite.terms import BOOL, NONE, OTHER, Term, Untranslatable, choice, common_type, constant, make
from kindling.sources import Sources

Scope = dict[str, Term]
MOST_STEPS = 2_000
LONGEST_LOOP = 20


class Style(enum.IntEnum):
    """From the form that people would write to the one that follows Python most closely."""

    # Leaves out `if x is None: return None`, as most built-ins do that themselves.
    SHORT = 0
    PLAIN = 1
    # Keeps Python's handling of None, white space and wide integers.
    EXACT = 2


def translate(
    function: Callable[..., Any],
    arguments: Sequence[tuple[str | None, str]],
    sources: Sources,
    style: Style,
    on_batches: bool,
) -> Term:
    """`arguments` has the keyword, if any, and the type of each."""
    reader = Reader(sources, style, on_batches)
    terms = [reader.widened(Term("argument", kind, value=position)) for position, (_, kind) in enumerate(arguments)]
    positional = [term for term, (keyword, _) in zip(terms, arguments, strict=True) if not keyword]
    keywords = {keyword: term for term, (keyword, _) in zip(terms, arguments, strict=True) if keyword}
    try:
        result = reader.call(constant(function), positional, keywords)
    except (AttributeError, RecursionError, TypeError, ValueError, LookupError, re.error) as error:
        # A known function, called in a way that we do not know.
        raise Untranslatable from error
    if result.is_constant:
        raise Untranslatable
    return result


class Reader:
    def __init__(self, sources: Sources, style: Style, on_batches: bool) -> None:
        self.sources = sources
        self.style = style
        self.is_exact = style == Style.EXACT
        # Whether names stand for whole Series or arrays.
        self.on_batches = on_batches
        # Inside `try`, where a failure gives NULL.
        self.is_lenient = False
        self._function: Any = None
        self._steps = 0

    def widened(self, argument: Term) -> Term:
        return make("to int", "int", argument) if self.is_exact and argument.type == "int" else argument

    def call(self, callee: Term, args: list[Term], keywords: Scope) -> Term:
        if callee.op == "lambda":
            node, scope = callee.value
            return self.expression(node.body, scope | dict(zip((x.arg for x in node.args.args), args, strict=True)))
        function = callee.known(Callable)
        if not (definition := self.sources.definition(function)):
            return calls.function(self, function, args, keywords)
        bound = inspect.signature(function, follow_wrapped=False).bind(*args, **keywords)
        bound.apply_defaults()
        scope = {name: given if isinstance(given, Term) else constant(given) for name, given in bound.arguments.items()}
        outer, self._function = self._function, function
        try:
            if isinstance(definition, ast.Lambda):
                return self.expression(definition.body, scope)
            return self.block(definition.body, scope)
        finally:
            self._function = outer

    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> Term:
        """What running these statements returns."""
        if not statements:
            return constant(None)
        first, rest = statements[0], statements[1:]
        match first:
            case ast.Return(value):
                return self.expression(value, scope) if value else constant(None)
            case ast.Pass() | ast.Expr(ast.Constant()):
                return self.block(rest, scope)
            case ast.Import() | ast.ImportFrom():
                return self.block(rest, scope | calls.imported(first))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self.block(rest, scope | self._bind(target, self.expression(value, scope)))
            case ast.AugAssign(ast.Name(name), operator, value):
                changed = self.expression(ast.BinOp(ast.Name(name), operator, value), scope)
                return self.block(rest, scope | {name: changed})
            case ast.If(test, then, otherwise):
                return self._choice(test, scope, lambda branch: self.block([*branch, *rest], scope), then, otherwise)
            case ast.For(target, iterable, body, []):
                items = operators.items(self.expression(iterable, scope))
                if len(items) > LONGEST_LOOP:
                    raise Untranslatable
                turns = [step for item in items for step in (ast.Assign([target], ast.Constant(item)), *body)]  # type: ignore[arg-type]
                return self.block([*turns, *rest], scope)
            case ast.Match(subject, cases):
                return self.block([*_as_branches(subject, cases), *rest], scope)
            case ast.Try(body, [handler], [], []):
                outer, self.is_lenient = self.is_lenient, True
                tried = self.block([*body, *rest], scope)
                self.is_lenient = outer
                fallback = self.block([*handler.body, *rest], scope)
                return (
                    tried if fallback.type == NONE else make("coalesce", common_type(tried, fallback), tried, fallback)
                )
        raise Untranslatable

    def expression(self, node: ast.expr, scope: Scope) -> Term:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Untranslatable

        def read(child: ast.expr) -> Term:
            return self.expression(child, scope)

        match node:
            case ast.Constant(value):
                return value if isinstance(value, Term) else constant(value)
            case ast.Name(name):
                return scope.get(name) or self._outer_name(name)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return operators.collection([read(item) for item in items])
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(keys, values, strict=True)
                return constant({read(key).known(object): read(value).known(object) for key, value in pairs if key})
            case ast.Lambda():
                return Term("lambda", OTHER, value=(node, scope))
            case ast.IfExp(test, then, otherwise):
                return self._choice(test, scope, read, then, otherwise)
            case ast.BoolOp(operator, values):
                return operators.boolean(self, isinstance(operator, ast.And), [read(value) for value in values])
            case ast.UnaryOp(ast.Not(), operand):
                return operators.negation(self, self._test(operand, scope))
            case ast.UnaryOp(operator, operand):
                return operators.unary(operator, read(operand))
            case ast.BinOp(left, operator, right):
                return operators.binary(self, operator, read(left), read(right))
            case ast.Compare(left, comparisons, others):
                sides = [read(side) for side in (left, *others)]
                tests = [operators.compare(self, how, *sides[at : at + 2]) for at, how in enumerate(comparisons)]
                return operators.joined("and", tests)
            case ast.JoinedStr(parts):
                return operators.concat([read(part) for part in parts])
            case ast.FormattedValue(value, -1, spec):
                return operators.formatted(self, read(value), read(spec).known(str) if spec else "")
            case ast.Subscript(value, ast.Slice(start, stop, step)):
                bounds = [read(bound).known(int) if bound else None for bound in (start, stop, step)]
                return operators.sliced(self, read(value), *bounds)
            case ast.Subscript(value, index):
                return operators.indexed(self, read(value), read(index))
            case ast.Attribute(value, name):
                return calls.attribute(self, read(value), name)
            case ast.Call(callee, args, keywords) if all(keyword.arg for keyword in keywords):
                # A Series is given its neighbour's index, which no other dialect has.
                named = {str(keyword.arg): read(keyword.value) for keyword in keywords if keyword.arg != "index"}
                given = [read(arg) for arg in args]
                if isinstance(callee, ast.Attribute) and not _is_namespace(receiver := read(callee.value)):
                    return calls.method(self, receiver, callee.attr, given, named)
                return self.call(read(callee), given, named)
        raise Untranslatable

    def _test(self, node: ast.expr, scope: Scope) -> Term:
        if isinstance(node, ast.BoolOp):
            tests = [self._test(value, scope) for value in node.values]
            return operators.joined("and" if isinstance(node.op, ast.And) else "or", tests)
        return operators.truth(self.expression(node, scope))

    def _choice(self, test: ast.expr, scope: Scope, read: Callable[[Any], Term], then: Any, otherwise: Any) -> Term:
        condition = self._test(test, scope)
        if condition.is_constant:
            return read(then if condition.value else otherwise)
        first, second = read(then), read(otherwise)
        if self.style == Style.SHORT:
            if first.type == NONE and _only(condition, "is null", "or"):
                return second
            if second.type == NONE and _only(condition, "is not null", "and"):
                return first
        if self.style != Style.EXACT and condition.type == BOOL and (first.value, second.value) == (True, False):
            return condition if first.type == second.type == BOOL else choice(condition, first, second)
        return choice(condition, first, second)

    def _bind(self, target: ast.expr, value: Term) -> Scope:
        if isinstance(target, ast.Name):
            return {target.id: value}
        if not isinstance(target, ast.Tuple | ast.List):
            raise Untranslatable
        scope: Scope = {}
        for position, part in enumerate(target.elts):
            scope |= self._bind(part, operators.indexed(self, value, constant(position)))
        return scope

    def _outer_name(self, name: str) -> Term:
        function = self._function
        if name in function.__code__.co_freevars:
            return constant(function.__closure__[function.__code__.co_freevars.index(name)].cell_contents)
        if name in function.__globals__:
            value = function.__globals__[name]
            return constant(value, None if isinstance(value, tuple | frozenset) else name)
        return constant(vars(builtins)[name])


def _is_namespace(term: Term) -> bool:
    return term.is_constant and isinstance(term.value, types.ModuleType | type)


def _only(condition: Term, test: str, joined_by: str) -> bool:
    if condition.op == joined_by:
        return all(_only(part, test, joined_by) for part in condition.args)
    return condition.op == test and condition.args[0].op == "argument"


def _as_branches(subject: ast.expr, cases: Sequence[ast.match_case]) -> list[ast.stmt]:
    def test(pattern: ast.pattern) -> ast.expr:
        match pattern:
            case ast.MatchValue(value):
                return ast.Compare(subject, [ast.Eq()], [value])
            case ast.MatchSingleton(value):
                return ast.Compare(subject, [ast.Is()], [ast.Constant(value)])
            case ast.MatchOr(patterns):
                return ast.BoolOp(ast.Or(), [test(part) for part in patterns])
            case ast.MatchAs(None, None):
                return ast.Constant(True)
        raise Untranslatable

    if not cases:
        return []
    condition = ast.BoolOp(ast.And(), [test(cases[0].pattern), *filter(None, [cases[0].guard])])
    return [ast.If(condition, cases[0].body, _as_branches(subject, cases[1:]))]
