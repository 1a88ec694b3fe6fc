"""The bundled operators. Each module or folder defines `OPERATOR`, using only `npusim.lang`."""
