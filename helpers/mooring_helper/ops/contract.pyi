# Generated from src/protocol by `npm run generate`. Do not edit.
# Has mypy hold each request's function to the table.
from typing import Callable

from ..base import protocol
from ..wire.streams import Stream
from . import activity, checkouts, doctor, files, gate, handoffs, link, move, prompts, runs, sandbox, threads, transcript, trash, work, worktrees

activity_ahead: Callable[[protocol.ActivityAhead], protocol.ActivityAheadReply] = activity.ahead
activity_follow: Callable[[protocol.ActivityFollow], Stream[protocol.ActivityFollowReply]] = activity.follow
checkouts_locate: Callable[[protocol.CheckoutsLocate], protocol.CheckoutsLocateReply] = checkouts.locate
doctor_examine: Callable[[protocol.DoctorExamine], protocol.DoctorExamineReply] = doctor.examine
doctor_repair: Callable[[protocol.DoctorRepair], protocol.DoctorRepairReply] = doctor.repair
gate_run: Callable[[protocol.GateRun], Stream[protocol.GateRunReply]] = gate.run
handoffs_takeover: Callable[[protocol.HandoffsTakeover], protocol.HandoffsTakeoverReply] = handoffs.takeover
handoffs_recall: Callable[[protocol.HandoffsRecall], protocol.HandoffsRecallReply] = handoffs.recall
handoffs_offer: Callable[[protocol.HandoffsOffer], protocol.HandoffsOfferReply] = handoffs.offer
handoffs_find: Callable[[protocol.HandoffsFind], protocol.HandoffsFindReply] = handoffs.find
handoffs_entries: Callable[[protocol.HandoffsEntries], protocol.HandoffsEntriesReply] = handoffs.entries
handoffs_check: Callable[[protocol.HandoffsCheck], protocol.HandoffsCheckReply] = handoffs.check
handoffs_take: Callable[[protocol.HandoffsTake], protocol.HandoffsTakeReply] = handoffs.take
handoffs_resumed: Callable[[protocol.HandoffsResumed], protocol.HandoffsResumedReply] = handoffs.resumed
handoffs_retire: Callable[[protocol.HandoffsRetire], protocol.HandoffsRetireReply] = handoffs.retire
handoffs_abort: Callable[[protocol.HandoffsAbort], protocol.HandoffsAbortReply] = handoffs.abort
link_connect: Callable[[protocol.LinkConnect], Stream[protocol.LinkConnectReply]] = link.connect
move_pending: Callable[[protocol.MovePending], protocol.MovePendingReply] = move.pending
move_origin: Callable[[protocol.MoveOrigin], protocol.MoveOriginReply] = move.origin
move_destination: Callable[[protocol.MoveDestination], protocol.MoveDestinationReply] = move.destination
move_vacancy: Callable[[protocol.MoveVacancy], protocol.MoveVacancyReply] = move.vacancy
move_leave: Callable[[protocol.MoveLeave], Stream[protocol.MoveLeaveReply]] = move.leave
move_arrive: Callable[[protocol.MoveArrive], Stream[protocol.MoveArriveReply]] = move.arrive
move_pack_work: Callable[[protocol.MovePackWork], Stream[protocol.MovePackWorkReply]] = move.pack_work
move_unpack_work: Callable[[protocol.MoveUnpackWork], Stream[protocol.MoveUnpackWorkReply]] = move.unpack_work
move_decide: Callable[[protocol.MoveDecide], protocol.MoveDecideReply] = move.decide
move_conclude: Callable[[protocol.MoveConclude], protocol.MoveConcludeReply] = move.conclude
move_confirm: Callable[[protocol.MoveConfirm], protocol.MoveConfirmReply] = move.confirm
prompts_send: Callable[[protocol.PromptsSend], protocol.PromptsSendReply] = prompts.send
prompts_entries: Callable[[protocol.PromptsEntries], protocol.PromptsEntriesReply] = prompts.entries
prompts_cancel: Callable[[protocol.PromptsCancel], protocol.PromptsCancelReply] = prompts.cancel
prompts_wait: Callable[[protocol.PromptsWait], protocol.PromptsWaitReply] = prompts.wait
runs_directory: Callable[[protocol.RunsDirectory], protocol.RunsDirectoryReply] = runs.directory
runs_start: Callable[[protocol.RunsStart], protocol.RunsStartReply] = runs.start
runs_connect: Callable[[protocol.RunsConnect], Stream[protocol.RunsConnectReply]] = runs.connect
runs_ending: Callable[[protocol.RunsEnding], protocol.RunsEndingReply] = runs.ending
runs_interrupted: Callable[[protocol.RunsInterrupted], protocol.RunsInterruptedReply] = runs.interrupted
runs_stop: Callable[[protocol.RunsStop], protocol.RunsStopReply] = runs.stop
sandbox_inventory: Callable[[protocol.SandboxInventory], protocol.SandboxInventoryReply] = sandbox.inventory
sandbox_hold: Callable[[protocol.SandboxHold], Stream[protocol.SandboxHoldReply]] = sandbox.hold
sandbox_connect: Callable[[protocol.SandboxConnect], Stream[protocol.SandboxConnectReply]] = sandbox.connect
sandbox_engine: Callable[[protocol.SandboxEngine], Stream[protocol.SandboxEngineReply]] = sandbox.engine
sandbox_save: Callable[[protocol.SandboxSave], protocol.SandboxSaveReply] = sandbox.save
sandbox_abandon: Callable[[protocol.SandboxAbandon], protocol.SandboxAbandonReply] = sandbox.abandon
sandbox_remember_image: Callable[[protocol.SandboxRememberImage], protocol.SandboxRememberImageReply] = sandbox.remember_image
sandbox_occupants: Callable[[protocol.SandboxOccupants], protocol.SandboxOccupantsReply] = sandbox.occupants
sandbox_has_work: Callable[[protocol.SandboxHasWork], protocol.SandboxHasWorkReply] = sandbox.has_work
sandbox_stage: Callable[[protocol.SandboxStage], protocol.SandboxStageReply] = sandbox.stage
sandbox_receive: Callable[[protocol.SandboxReceive], Stream[protocol.SandboxReceiveReply]] = sandbox.receive
sandbox_unstage: Callable[[protocol.SandboxUnstage], protocol.SandboxUnstageReply] = sandbox.unstage
sandbox_prepare_home: Callable[[protocol.SandboxPrepareHome], protocol.SandboxPrepareHomeReply] = sandbox.prepare_home
sandbox_offer_shell: Callable[[protocol.SandboxOfferShell], Stream[protocol.SandboxOfferShellReply]] = sandbox.offer_shell
sandbox_drain: Callable[[protocol.SandboxDrain], protocol.SandboxDrainReply] = sandbox.drain
sandbox_trash: Callable[[protocol.SandboxTrash], protocol.SandboxTrashReply] = sandbox.trash
threads_changes: Callable[[protocol.ThreadsChanges], Stream[protocol.ThreadsChangesReply]] = threads.changes
threads_find: Callable[[protocol.ThreadsFind], protocol.ThreadsFindReply] = threads.find
threads_log: Callable[[protocol.ThreadsLog], protocol.ThreadsLogReply] = threads.log
transcript_digest: Callable[[protocol.TranscriptDigest], protocol.TranscriptDigestReply] = transcript.digest
transcript_entries: Callable[[protocol.TranscriptEntries], Stream[protocol.TranscriptEntriesReply]] = transcript.entries
transcript_changes: Callable[[protocol.TranscriptChanges], Stream[protocol.TranscriptChangesReply]] = transcript.changes
trash_preview: Callable[[protocol.TrashPreview], protocol.TrashPreviewReply] = trash.preview
trash_delete: Callable[[protocol.TrashDelete], protocol.TrashDeleteReply] = trash.delete
trash_entries: Callable[[protocol.TrashEntries], protocol.TrashEntriesReply] = trash.entries
trash_restore: Callable[[protocol.TrashRestore], protocol.TrashRestoreReply] = trash.restore
trash_purge: Callable[[protocol.TrashPurge], protocol.TrashPurgeReply] = trash.purge
