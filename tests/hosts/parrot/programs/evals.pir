# Compiles and runs subs of one size, "even" and "odd" by turns, and has their code collected.
.sub main :main
    $I0 = 100
  again:
    run("even", "inc")
    sweep 1
    run("odd", "dec")
    sweep 1
    dec $I0
    if $I0 goto again
.end

.sub run
    .param pmc words :slurpy
    $S0 = sprintf ".sub %s :main :anon\n$N0 = 1\n%s $N0\n.end\n", words
    $P0 = compreg "PIR"
    $P1 = $P0($S0)
    $P2 = $P1."main_sub"()
    $P2()
.end
