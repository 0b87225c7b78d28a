# Recursive calls and little else: fib(N).
.sub main :main
    .param pmc argv
    .local int n
    n = 29
    $I0 = elements argv
    if $I0 < 2 goto start
    n = argv[1]
  start:
    $I0 = fib(n)
    say $I0
.end

.sub fib
    .param int n
    if n >= 2 goto recurse
    .return (n)
  recurse:
    $I0 = n - 1
    $I0 = fib($I0)
    $I1 = n - 2
    $I1 = fib($I1)
    $I0 += $I1
    .return ($I0)
.end
