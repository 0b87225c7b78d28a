# Recurses 20,000 deep, and spins at the bottom for a tenth of a second.
.sub main :main
    $P0 = getinterp
    $P0."recursion_limit"(30000)
    down(20000)
.end

.sub down
    .param int depth
    if depth goto deeper
    spin()
    .return ()
  deeper:
    dec depth
    down(depth)
.end

.sub spin
    $N0 = time
    $N0 += 0.1
  again:
    $N1 = time
    if $N1 < $N0 goto again
.end
