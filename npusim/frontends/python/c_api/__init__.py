"""The Ascend C API, under its `asc_*` names. The tables of docs/c_api.md come from its own."""
