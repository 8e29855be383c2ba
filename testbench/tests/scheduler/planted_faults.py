"""The faults of test_scheduler_checkers.py. One that has an assertion's name breaks its promise."""


def in_file(name, *edits):
    pairs = zip(edits[::2], edits[1::2], strict=True)
    return [(f"rtl/scheduler/{name}.sv", old, new) for old, new in pairs]


# fmt: off
SCHEDULER = [
    *in_file(
        "scheduler",
        "dual_issue_q <= dual_issue_i",
        "dual_issue_q <= dual_issue_i || FAULT(PairsNeedTheStrap)",
        "quiet_o = !grant",
        "quiet_o = (!grant || FAULT(QuietMeansSilent))",
        "issue_word_o[0] = issue_words[0]",
        "issue_word_o[0] = issue_words[0] ^ word_t'(FAULT(wrong_word)) << 20",
    ),
    *in_file(
        "warp_table",
        "~(owed_i | fetching_i)",
        "~(owed_i | (FAULT(ExitLeavesNoFetch) ? '0 : fetching_i))",
        "states_o[StateReady] = ready",
        "states_o[StateReady] = FAULT(OnlyReadyWarpsIssue) ? '0 : ready",
        "      unwinding_o <= '0;",
        "      if (!FAULT(no_reset)) unwinding_o <= '0;",
        "at_barrier_q <= at_barrier_d & ~resume_i",
        "at_barrier_q <= at_barrier_d & (FAULT(deaf) ? '1 : ~resume_i)",
    ),
    *in_file(
        "instruction_buffer",
        "running_i & ~fetching_o",
        "running_i & (FAULT(OneAlignedFetchAWarp) ? '1 : ~fetching_o)",
    ),
    *in_file(
        "issue_stage",
        "&& head_i.effect != Transfer",
        "&& (head_i.effect != Transfer || FAULT(SteeredWarpHasNoHead))",
    ),
    *in_file(
        "scoreboard",
        "is_written(first_tag_i, next_i) |",
        "is_written(first_tag_i, next_i) & !FAULT(NoHazardIssues) |",
        "rst_ni ? owed_o : '0",
        "rst_ni ? owed_o : {Slots{FAULT(NothingOwedAtLaunch)}}",
    ),
    *in_file(
        "flow_unit",
        "fall_first ? lanes_q : active_d & ~lanes_q}",
        "fall_first ? lanes_q : active_d & ~lanes_q & ~(lanes_t'(FAULT(lost_lane)) << 5)}",
        "issue_live_o = live_q[issue_slot_i]",
        "issue_live_o = live_q[issue_slot_i] >> FAULT(IssueHasLiveLanes)",
        "        active_d &= ~lanes_q;",
        "        if (!FAULT(ParkedLanesDoNotRun)) active_d &= ~lanes_q;",
        "&& !stack_empty;",
        "&& (!stack_empty || FAULT(NoPopWhenEmpty));",
        "pc_o = entered.pc;",
        "pc_o = entered.pc + pc_t'(FAULT(wrong_pc));",
        "if (live_d == '0) outcome_o = End;",
        "if (live_d == '0 || FAULT(early_end) && command_q == Resolve) outcome_o = End;",
    ),
    *in_file(
        "reconvergence_stack",
        "depth_q[slot_i]   <= '0;",
        "depth_q[slot_i] <= FAULT(DepthNeverWraps) ? '1 : '0;",
        "pop_i && !top_on_chip_o ?",
        "pop_i && !top_on_chip_o && !empty_o ?",
    ),
]

BARRIER_UNIT = in_file(
    "barrier_unit",
    "waiting == live &&",
    "(waiting == live || FAULT(opens_early)) &&",
    "(opens ? waiting : '0)",
    "(opens || arrives && FAULT(OnlyArrivedWarpsAreReleased) ? (opens ? waiting : live) : '0)",
    "quiet_o = event_q == NoEvent",
    "quiet_o = event_q == NoEvent || FAULT(QuietReleasesNobody)",
)
# fmt: on
