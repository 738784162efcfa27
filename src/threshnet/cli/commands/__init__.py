"""One module a command, named after it, with a function called `command`.

`threshnet --help` imports every one of them, so they import the library inside that function.
"""
