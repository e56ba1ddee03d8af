// Puts the panel among SillyTavern's extensions, and handles what is done in it.

import { actions } from './actions.js';
import { listen, warn } from './news.js';
import { clearNotes } from './notes.js';
import { readScene } from './scene.js';
import { installed, saveSettings, settings } from './settings.js';
import { editState, setShared } from './state.js';
import { forgetSentCards, syncSoon } from './syncing.js';
import { saveSetting } from './trees.js';
import { View } from './view.js';

// Ratings land in the background, and a followed file changes unannounced.
const REFRESH_MS = 3000;

export async function showPanel() {
    const html = await (await fetch(new URL('panel.html', import.meta.url))).text();
    document.getElementById('extensions_settings2').insertAdjacentHTML('beforeend', html);
    const root = document.getElementById('greenroom');
    const view = new View(root);

    /** Runs `work` for the character on show, and then shows what came of it. */
    const act = async (work) => {
        const scene = readScene();
        try {
            if (scene) await work(scene, view.memberIn(scene));
        } catch (error) {
            warn(error.message);
        }
        view.refresh();
        syncSoon();
    };
    const save = (work) => act((scene, member) => view.whileSaving(() => work(scene, member)));
    const each = (selector, type, handle) => {
        for (const control of root.querySelectorAll(selector)) control.addEventListener(type, () => handle(control));
    };
    const saveField = (field) => {
        if (!field.reportValidity()) return;
        const value = field.value === '' ? null : field.type === 'number' ? field.valueAsNumber : field.value;
        save((_scene, member) => saveSetting(member, field.dataset.card, value));
    };

    each('[data-action]', 'click', (button) => act(actions[button.dataset.action]));
    each('[data-card]', 'change', saveField);
    each('[data-restores]', 'click', (button) => act((_scene, member) => saveSetting(member, button.dataset.restores, null)));
    each('[data-part=member]', 'change', () => view.refresh());
    each('[data-part=shared]', 'change', ({ checked }) => save(() => setShared(checked)));
    each('[data-part=next_run]', 'change', (field) => {
        if (field.reportValidity()) save((_scene, member) => editState(member, { next_run: field.valueAsNumber }));
    });
    bindSettings(root);

    const content = root.querySelector('.inline-drawer-content');
    const isSeen = () => content.offsetParent && !document.hidden;
    const refreshIfSeen = () => isSeen() && view.refresh();
    listen('changed', refreshIfSeen);
    listen('opened', () => {
        view.clear();
        refreshIfSeen();
    });
    listen('progress', (text) => view.showProgress(text));
    new ResizeObserver(SillyTavern.libs.lodash.throttle(refreshIfSeen, REFRESH_MS, { trailing: false })).observe(content);
    setInterval(() => isSeen() && view.refreshIfIdle(), REFRESH_MS);
}

function bindSettings(root) {
    root.querySelector('[data-setting=address]').placeholder = installed.address;
    for (const field of root.querySelectorAll('[data-setting]')) {
        const name = field.dataset.setting;
        const isBox = field.type === 'checkbox';
        field[isBox ? 'checked' : 'value'] = settings[name];
        field.addEventListener('change', () => {
            settings[name] = isBox ? field.checked : field.value.trim();
            saveSettings();
            if (!settings.enabled) clearNotes();
            forgetSentCards();
            syncSoon();
        });
    }
}
