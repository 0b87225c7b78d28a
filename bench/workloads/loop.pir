# A tight loop of three cheap ops, N times over: the worst case for a profiler.
.sub main :main
    .param pmc argv
    .local int rounds, total
    rounds = 50000000
    $I0 = elements argv
    if $I0 < 2 goto start
    rounds = argv[1]
  start:
    total = 0
  again:
    total += rounds
    dec rounds
    if rounds goto again
    say total
.end
