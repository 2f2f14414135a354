"""One rule a module. The module name is the rule name and its docstring is the manual."""
