.sub main :main
    serve()
.end
.sub serve
    $P0 = getstdin
    $P1 = getstdout
    say "ready"
again:
    $P1.'flush'()
    $S0 = $P0.'readline'() # @read
    unless $S0 goto over
    $I0 = $S0
    handle($I0)
    say "done"
    goto again
over:
.end
.sub handle
    .param int count
again:
    step()
    dec count
    if count goto again
.end
.sub step
.end
