# cheap runs very many small ops, heavy a few large ones. Unprofiled, it prints cheap's true share.
.sub main :main
    .param pmc argv
    .local num in_cheap, in_heavy
    .local int round
    .local string text
    text = repeat "abc def ", 2500
    in_cheap = 0
    in_heavy = 0
    round = 40
    $I0 = elements argv
    if $I0 < 2 goto again
    round = argv[1]
  again:
    $N0 = time
    cheap()
    $N1 = time
    heavy(text)
    $N2 = time
    $N2 -= $N1
    $N1 -= $N0
    in_cheap += $N1
    in_heavy += $N2
    dec round
    if round goto again
    $N0 = in_cheap + in_heavy
    $N0 = in_cheap / $N0
    $N0 *= 100
    $P0 = new "ResizablePMCArray"
    push $P0, $N0
    $S0 = sprintf "%.1f", $P0
    say $S0
.end

.sub cheap
    $I0 = 1000000
    $I1 = 0
  again:
    $I1 += $I0
    $I1 -= 3
    dec $I0
    if $I0 goto again
.end

.sub heavy
    .param string text
    $I0 = 30
  again:
    $P0 = split " ", text
    dec $I0
    if $I0 goto again
.end
