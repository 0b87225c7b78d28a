# Three tasks, which Parrot gives to threads, each count to 1000.
.sub main :main
    $P0 = get_global "work"
    $P1 = new "ResizablePMCArray"
    $I0 = 3
  start:
    $P2 = new "Task", $P0
    schedule $P2
    push $P1, $P2
    dec $I0
    if $I0 goto start
  join:
    $P2 = shift $P1
    wait $P2
    if $P1 goto join
    say "joined"
.end

.sub work
    $I0 = 0
  again:
    inc $I0
    if $I0 < 1000 goto again
.end
