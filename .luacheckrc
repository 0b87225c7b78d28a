std = "lua53+lua54"
max_line_length = 100
