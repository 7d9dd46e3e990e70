import { X } from "lucide-react";
import { type MouseEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Button, type Look } from "./button.tsx";
import { classes } from "./classes.ts";

export interface DialogProps {
  title: string;
  onClose(): void;
  wide?: boolean;
  /** With no heading or padding of its own. */
  bare?: boolean;
  className?: string;
  children: ReactNode;
}

/** A press on the dialog's own scroll bar has the same target as one on its backdrop. */
function isOnBackdrop({ target, currentTarget, clientX, clientY }: MouseEvent): boolean {
  const { left, right, top, bottom } = currentTarget.getBoundingClientRect();
  return target === currentTarget && (clientX < left || clientX > right || clientY < top || clientY > bottom);
}

/** Open for as long as it is drawn. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({ title, onClose, wide, bare, className, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      className={classes("dialog", wide && "wide", bare && "bare", className)}
      aria-labelledby={heading}
      onClose={(event) => event.target === event.currentTarget && !event.currentTarget.open && onClose()}
      onMouseDown={(event) => isOnBackdrop(event) && onClose()}
    >
      <div className="dialog-body">
        <div className={bare ? "unseen" : "dialog-head"}>
          <h2 id={heading}>{title}</h2>
          {!bare && <Button variant="quiet" small icon={X} label="Close" onClick={onClose} />}
        </div>
        {children}
      </div>
    </dialog>
  );
}

/** A button that asks first. */
export function ConfirmButton({
  question,
  consequence,
  confirm,
  onConfirm,
  ...look
}: Look & { question: string; consequence: ReactNode; confirm: string; busy?: boolean; onConfirm(): void }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      <Button {...look} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={question} onClose={close}>
          <p className="quiet">{consequence}</p>
          <div className="actions">
            <Button onClick={close}>Cancel</Button>
            <Button
              variant="danger"
              onClick={() => {
                close();
                onConfirm();
              }}
            >
              {confirm}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
