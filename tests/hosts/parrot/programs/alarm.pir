# An alarm's task runs while main sleeps in nap.
.include "timer.pasm"

.sub main :main
    $P0 = new "Alarm"
    $N0 = time
    $P0[.PARROT_ALARM_TIME] = $N0
    $P1 = get_global "ring"
    $P0[.PARROT_ALARM_TASK] = $P1
    $P0()
    nap()
.end

.sub nap
    sleep 0.05
.end

.sub ring
    say "ring"
.end
