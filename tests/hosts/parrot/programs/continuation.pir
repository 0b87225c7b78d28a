# Goes back into inner twice after it and outer have returned.
.sub main :main
    .local pmc back, rounds
    rounds = box 0
    back = outer()
    inc rounds
    if rounds > 2 goto done
    back()
  done:
    say rounds
.end

.sub outer
    $P0 = inner()
    .return ($P0)
.end

.sub inner
    $P0 = new "Continuation"
    set_label $P0, here
  here:
    leaf()
    .return ($P0)
.end

.sub leaf
.end
