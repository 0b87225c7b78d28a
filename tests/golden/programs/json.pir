# Parses JSON with Parrot's grammar engine and dumps the match, as many times as the argument says.
# It compiles no PIR as it runs, since Parrot's line numbers for such code differ from run to run.
.sub main :main
    .param pmc argv
    .local int rounds
    .local pmc parse, match
    rounds = argv[1]
    load_language 'data_json'
    load_bytecode 'dumper.pbc'
    load_bytecode 'PGE/Dumper.pbc'
    parse = get_root_global ['parrot'; 'JSON'], 'value'
  again:
    match = parse('[1, 2.5, "three", [true, null], {"five": [6, 7]}]', 'grammar' => 'JSON')
    _dumper(match)
    dec rounds
    if rounds goto again
.end
