"""The formulas of rateParams that are products of powers, as an ABCD method's @0*@1/@2 is."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from infer.workspace import limits
from infer.workspace.formats.card import Line


class Product(NamedTuple):
    constant: float
    powers: dict[str, int]
    """By parameter."""

    def times(self, other: Product) -> Product:
        names = self.powers | other.powers
        powers = {n: self.powers.get(n, 0) + other.powers.get(n, 0) for n in names}
        return Product(self.constant * other.constant, {n: p for n, p in powers.items() if p})

    def to(self, power: int) -> Product:
        return Product(self.constant**power, {n: p * power for n, p in self.powers.items()})


ONE = Product(1.0, {})


def read_formula(line: Line, resolve: Callable[[str], Product]) -> Product:
    """The value of a line `NAME rateParam CHANNEL PROCESS FORMULA ARGUMENT,...`."""
    name, formula, arguments = line.words[0], line.words[4], line.words[5].split(",")
    symbols = {f"_{index}": argument for index, argument in enumerate(arguments)}
    symbols |= {argument: argument for argument in arguments}

    def product(node: ast.expr) -> Product:
        match node:
            case ast.Constant(int(value) | float(value)):
                return Product(float(value), {})
            case ast.Name(symbol) if symbol in symbols:
                return resolve(symbols[symbol])
            case ast.BinOp(left, ast.Mult(), right):
                return product(left).times(product(right))
            case ast.BinOp(left, ast.Div(), right):
                return product(left).times(product(right).to(-1))
            case ast.BinOp(base, ast.Pow(), power) | ast.Call(ast.Name("pow"), [base, power]):
                if float(exponent := ast.literal_eval(power)).is_integer():
                    return product(base).to(int(exponent))
        raise ValueError

    text = re.sub(r"@(\d+)|\bx\[(\d+)\]", r"_\1\2", formula)
    text = text.replace("^", "**").replace("TMath::Power", "pow")
    try:
        return product(ast.parse(text, mode="eval").body)
    except SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError:
        line.refuse(
            f"the formula of {name!r} cannot be represented. Only products and ratios of its "
            f"arguments and of numbers can, with whole powers up to {limits.POWER}."
        )
