# first runs very many small ops, second a few large ones.
.sub main :main
    .param pmc argv
    .local num in_first, in_second
    .local num seconds
    .local string text
    text = repeat "abc def ", 2500
    in_first = 0
    in_second = 0
    seconds = 1
    $I0 = elements argv
    if $I0 < 2 goto again
    seconds = argv[1]
  again:
    $N0 = time
    first()
    $N1 = time
    second(text)
    $N2 = time
    $N2 -= $N1
    $N1 -= $N0
    in_first += $N1
    in_second += $N2
    $N0 = in_first + in_second
    if $N0 < seconds goto again
    $N0 = in_first / $N0
    $N0 *= 100
    $P0 = new "ResizablePMCArray"
    push $P0, $N0
    $S0 = sprintf "%.1f", $P0
    say $S0
.end

.sub first
    $I0 = 1000000
    $I1 = 0
  again:
    $I1 += $I0
    $I1 -= 3
    dec $I0
    if $I0 goto again
.end

.sub second
    .param string text
    $I0 = 30
  again:
    $P0 = split " ", text
    dec $I0
    if $I0 goto again
.end
