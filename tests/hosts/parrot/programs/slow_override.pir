# show's one costly op spends a fifth of a second in a nested runloop.
.sub main :main
    $P0 = newclass "Slow"
    $P1 = new $P0
    show($P1)
.end

.sub show
    .param pmc object
    $S0 = object
.end

.namespace ["Slow"]
.sub get_string :vtable :method
    $N0 = time
    $N0 += 0.2
  again:
    $N1 = time
    if $N1 < $N0 goto again
    .return ("slow")
.end
