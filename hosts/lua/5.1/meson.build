shared_module('opscope', kwargs: lua_module)
