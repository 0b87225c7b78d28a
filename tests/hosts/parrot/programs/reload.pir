# Loads and runs subs of one size, "even" and "odd" by turns, and has their code collected.
.sub main :main
    $S0 = compiled("even", "inc")
    $S1 = compiled("odd", "dec")
    $I0 = 100
  again:
    run($S0)
    sweep 1
    run($S1)
    sweep 1
    dec $I0
    if $I0 goto again
.end

.sub compiled
    .param pmc words :slurpy
    $S0 = sprintf ".sub %s :main :anon\n$N0 = 1\n%s $N0\n.end\n", words
    $P0 = compreg "PIR"
    $P1 = $P0($S0)
    $S0 = $P1."serialize"()
    .return ($S0)
.end

.sub run
    .param string bytecode
    $P0 = new "PackfileView"
    $P0."deserialize"(bytecode)
    $P1 = $P0."main_sub"()
    $P1()
.end
