# A handler resumes the sub that threw, three times.
.sub main :main
    push_eh handler
    warn()
    pop_eh
    say "done"
    .return ()
  handler:
    .get_results ($P0)
    $P1 = $P0["resume"]
    $P1()
.end

.sub warn
    $I0 = 3
  again:
    $P0 = new "Exception"
    throw $P0
    dec $I0
    if $I0 goto again
.end
