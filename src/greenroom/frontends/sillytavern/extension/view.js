// Fills the panel from the open chat, its card and the server.

import { readOurs } from './cards.js';
import { element } from './dom.js';
import { checkFile, followedName } from './following.js';
import { readScene } from './scene.js';
import { address, call } from './server.js';
import { settings } from './settings.js';
import { readSentiment, readState, UNPLAYED } from './state.js';
import { doubtsAbout, isGenerating } from './syncing.js';
import { readVersions } from './trees.js';
import { drawTurn } from './why.js';

export class View {
    #root;
    #refreshes = 0;
    #refreshing = 0;
    #saving = 0;
    #drawn = new Map();
    #connection = { mood: 'idle', text: '' };
    #progress = '';
    #clock;

    constructor(root) {
        this.#root = root;
    }

    #part(name) {
        return this.#root.querySelector(`[data-part=${name}]`);
    }

    #button(action) {
        return this.#root.querySelector(`[data-action=${action}]`);
    }

    /** Redraws only on a change, so that a selection or a scroll position outlasts a refresh. */
    #draw(name, data, draw) {
        const key = JSON.stringify(data);
        if (this.#drawn.get(name) !== key) this.#part(name).replaceChildren(...draw(data));
        this.#drawn.set(name, key);
    }

    #fill(field, value) {
        if (!this.#saving && field !== document.activeElement) field.value = value;
    }

    memberIn({ members }) {
        return members.find(({ id }) => id === this.#part('member').value) ?? members[0];
    }

    showProgress(text) {
        const began = Date.now();
        const tick = () => {
            const seconds = Math.floor((Date.now() - began) / 1000);
            this.#progress = text && (seconds ? `${text} (${seconds} s)` : text);
            this.#showStatus();
        };
        clearInterval(this.#clock);
        if (text) this.#clock = setInterval(tick, 1000);
        tick();
    }

    #showStatus() {
        const { mood, text } = this.#progress ? { mood: 'busy', text: this.#progress } : this.#connection;
        this.#part('status').dataset.mood = mood;
        this.#draw('status', text, () => [text]);
    }

    /** Until `work` ends, no field goes back to its old value. */
    async whileSaving(work) {
        this.#saving++;
        try {
            await work();
        } finally {
            this.#saving--;
            // What has been read so far is from before the change.
            this.#refreshes++;
        }
    }

    /** Or a click on the last chat's controls would change this one. */
    clear() {
        this.#refreshes++;
        for (const name of ['chat', 'card', 'sharing', 'no-chat']) this.#part(name).hidden = true;
        this.#part('shared').checked = false;
        this.#connection = { mood: 'idle', text: '' };
        this.#showStatus();
    }

    /** Overtakes no refresh, or with a slow server none would ever be shown. */
    refreshIfIdle() {
        if (!this.#refreshing) this.refresh();
    }

    async refresh() {
        this.#refreshing++;
        await this.#refresh(++this.#refreshes).finally(() => this.#refreshing--);
    }

    async #refresh(mine) {
        const scene = readScene();
        const member = scene && this.memberIn(scene);
        const card = member && await readCard(scene, member);
        if (mine !== this.#refreshes) return;
        this.#part('chat').hidden = this.#part('card').hidden = this.#part('sharing').hidden = !scene;
        this.#part('no-chat').hidden = Boolean(scene);
        if (scene) this.#showCard(scene, member, card);

        const { connection, ...standing } = await readServer(scene, member);
        if (mine !== this.#refreshes) return;
        this.#connection = connection;
        this.#showStatus();
        if (scene) this.#showTurn(scene, member, card.ours, standing);
    }

    #showCard(scene, member, { ours, versions, problems }) {
        this.#draw('member', scene.members, (members) => members.map(({ id, name }) => new Option(name, id)));
        this.#part('member').value = member.id;
        this.#part('members').hidden = !scene.isGroup;
        if (!this.#saving) this.#part('shared').checked = scene.record.world !== scene.worlds.own;
        this.#part('whose').textContent = scene.isGroup ? 'this group’s' : `${member.name}’s`;

        const tree = ours.scenario, file = followedName(member);
        const name = tree ? String(tree.name || 'Unnamed tree') : 'No tree yet';
        this.#part('tree').textContent = file ? `${name}, following ${file}` : name;
        this.#draw('problems', problems, () => problems.map((text) => element('div', { className: 'greenroom-problem' }, text)));
        this.#button('editTree').lastChild.textContent = file ? 'View' : 'Edit';
        this.#button('follow').hidden = Boolean(file);
        this.#button('stopFollowing').hidden = !file;
        const possible = { importTree: true, resetTree: tree, undo: versions.undo.length, redo: versions.redo.length };
        for (const [action, can] of Object.entries(possible)) this.#button(action).disabled = Boolean(file) || !can;

        for (const field of this.#root.querySelectorAll('[data-card]')) this.#fill(field, ours[field.dataset.card] ?? '');
        this.#part('shallow').hidden = ours.depth === undefined;
    }

    #showTurn(scene, member, ours, { standing, sentiment }) {
        const { state, block, next_run } = standing ?? UNPLAYED;
        this.#draw('state', [state, Boolean(standing)], () => (standing ? drawState(state) : [element('small', {}, 'Unknown')]));
        this.#button('editState').disabled = this.#button('resetState').disabled = !standing;
        const nextRun = Object.assign(this.#part('next_run'), { max: Math.max(ours.frequency ?? 1, next_run) });
        nextRun.disabled = !standing || nextRun.max === '1';
        this.#fill(nextRun, next_run);

        const { chat } = SillyTavern.getContext();
        const last = scene.record.runs[member.id];
        const run = chat.some((message) => message.extra?.greenroom_id === last?.message) ? last : undefined;
        this.#draw('turn', [run, block], () => drawTurn(run, block));

        const feeling = settings.sentiment && standing ? sentiment ?? run?.sentiment : undefined;
        this.#part('feeling').hidden = typeof feeling !== 'number';
        this.#part('meter').value = feeling ?? 0;
        this.#part('sentiment').textContent = feeling?.toFixed(2) ?? '';
    }
}

function drawState(state) {
    const rows = Object.entries(state).flatMap(([key, value]) => [element('dt', {}, key), element('dd', {}, JSON.stringify(value))]);
    return [rows.length ? element('dl', {}, ...rows) : element('small', {}, 'Empty')];
}

async function readCard(scene, member) {
    const fileProblem = settings.enabled && !isGenerating() ? await checkFile(scene, member) : '';
    const problems = [fileProblem, ...doubtsAbout(scene, member)].filter(Boolean);
    return { ours: await readOurs(member), versions: await readVersions(member), problems };
}

async function readServer(scene, member) {
    if (!settings.enabled) return { connection: { mood: 'idle', text: 'Off: replies get no notes.' } };
    try {
        const [standing, sentiment] = scene
            ? await Promise.all([readState(scene, member), readSentiment(scene, member)])
            : await call('GET', '/v1/status').then(() => []);
        return { connection: { mood: 'good', text: `Connected to ${address()}` }, standing, sentiment };
    } catch (error) {
        return { connection: { mood: 'bad', text: error.message } };
    }
}
