// Tells the user and the panel what is going on.

const listeners = new EventTarget();

/**
 * `changed`: what the panel shows is out of date. `opened`: it is of another chat.
 * `progress`: what a generation waits for, or '' when it is done.
 */
export function announce(kind, detail) {
    listeners.dispatchEvent(new CustomEvent(kind, { detail }));
}

export function listen(kind, listener) {
    listeners.addEventListener(kind, (event) => listener(event.detail));
}

export function warn(text) {
    toastr.warning(text, 'Greenroom', { escapeHtml: true, preventDuplicates: true, timeOut: 10000 });
}
