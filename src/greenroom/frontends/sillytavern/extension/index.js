// Joins Greenroom to SillyTavern's events. The manifest loads it last, so that another extension's
// quiet prompt cannot clear notes that are already in place.

import { whenHidden } from './history.js';
import { announce } from './news.js';
import { addNotes, clearNotes, stopNotes } from './notes.js';
import { showPanel } from './panel.js';
import { keepIdOnRename, retireId } from './scene.js';
import { forgetDeletedChat, noteRenamedChat } from './sharing.js';
import { endHold, forgetSentCards, inTurn, setGroupReplying, syncSoon } from './syncing.js';

const { eventSource, eventTypes } = SillyTavern.getContext();
const on = (name, listener) => eventSource.on(eventTypes[name], listener);

globalThis.greenroomAddNotes = addNotes;

on('GENERATION_STOPPED', stopNotes);
on('CHAT_CHANGED', () => {
    stopNotes();
    clearNotes();
    forgetSentCards();
    announce('opened');
});
on('GROUP_WRAPPER_STARTED', () => setGroupReplying(true));
on('GROUP_WRAPPER_FINISHED', () => setGroupReplying(false));
on('CHARACTER_RENAMED', keepIdOnRename);
on('CHARACTER_DELETED', ({ character }) => retireId(character.avatar));
on('CHAT_RENAMED', noteRenamedChat);
// Last in turn, or a sync that is under way would bring the chat back.
const onDeleted = (file) => inTurn(() => endHold().then(() => forgetDeletedChat(file)));
on('CHAT_DELETED', onDeleted);
on('GROUP_CHAT_DELETED', onDeleted);

const CHANGES = [
    'CHAT_CHANGED', 'GENERATION_ENDED', 'GROUP_UPDATED', 'MESSAGE_DELETED', 'MESSAGE_RECEIVED',
    'MESSAGE_SENT', 'MESSAGE_SWIPED', 'MESSAGE_SWIPE_DELETED', 'MESSAGE_UPDATED',
];
for (const name of CHANGES) on(name, syncSoon);
whenHidden(syncSoon);

await showPanel();
syncSoon();
