"""The Ascend C API, under its `asc_*` names. docs/c_api.md is generated from its table."""
