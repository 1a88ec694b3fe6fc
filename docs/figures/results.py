import npusim


def explanation() -> str:
    options = {"platform": "a2", "shape": (100_000, 100), "dtype": "float32", "wrap": True}
    return f"```\n{npusim.simulate('fill_diagonal_v2', **options).explanation}\n```"


TABLES = {"explanation": explanation}
QUICK = ()
