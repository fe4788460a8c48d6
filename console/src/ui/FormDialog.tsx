import { useMutation } from "@tanstack/react-query";
import { App, Button, Form, Input, Modal } from "antd";
import { isValidElement, type ReactElement, type ReactNode, useId, useState } from "react";
import { queries } from "../api/client";
import { t } from "../lib/language";
import { Notice } from "./Notice";
import { explain } from "./states";

export interface Field<V> {
  name: keyof V & string;
  label: string;
  /** A control with `value` and `onChange`, in the API's own form. The default is a line of text. */
  input?: ReactElement;
  help?: string;
  required?: boolean;
  half?: boolean;
  /** It shows only after "More options" is pressed. */
  rare?: boolean;
  /** A field that does not apply is neither shown nor sent. */
  when?: (values: Partial<V>) => unknown;
}

export interface Dialog<V> {
  title?: string;
  about?: ReactNode;
  fields?: Field<V>[];
  /** A function is called anew each time that the dialog opens. */
  initial?: Partial<V> | (() => Partial<V>);
  /** Shows what the values would do. */
  preview?: (values: Partial<V>) => ReactNode;
  confirm?: string;
  /** `changed` holds only what differs from `initial`. If it answers with an element, that is shown as the result. */
  submit: (values: V, changed: Partial<V>) => Promise<unknown>;
}

type Values = Record<string, unknown>;
type Props = Dialog<never> & { verb: string; danger?: boolean; onClose: () => void };

export function FormDialog({ verb, danger, onClose, ...typed }: Props) {
  const dialog = typed as Dialog<Values>;
  const { title = verb, confirm = verb, about, fields = [], preview, submit } = dialog;
  const id = useId();
  const { message } = App.useApp();
  const [initial] = useState<Values>(dialog.initial ?? {});
  const [entered, setEntered] = useState(initial);
  const [showsRare, setShowsRare] = useState(false);
  const applying = fields.filter((field) => !field.when || field.when(entered));
  const { values, changed } = collect(applying, entered, initial);

  const sending = useMutation({
    mutationFn: () => submit(values, changed),
    onSuccess(result) {
      if (isValidElement(result)) return;
      void message.success(t("Done", "操作成功"));
      close();
    },
  });
  const result = isValidElement(sending.data) && sending.data;

  // Refreshing may remove the row that owns this dialog, so it waits until the result has been read.
  function close() {
    onClose();
    void queries.invalidateQueries();
  }

  const footer = result ? (
    <Button type="primary" onClick={close} autoFocus>
      {t("Close", "关闭")}
    </Button>
  ) : (
    <div className="row end">
      <Button onClick={close} disabled={sending.isPending}>
        {t("Cancel", "取消")}
      </Button>
      <Button type="primary" danger={danger} htmlType="submit" form={id} loading={sending.isPending}>
        {confirm}
      </Button>
    </div>
  );

  return (
    <Modal
      open
      centered
      title={title}
      width={fields.length > 4 ? 620 : 480}
      footer={footer}
      closable={false}
      keyboard={!sending.isPending}
      mask={{ closable: false }}
      onCancel={close}
    >
      {result || (
        <Form<Values>
          id={id}
          name={id}
          className="dialog-form"
          layout="vertical"
          autoComplete="off"
          initialValues={initial}
          onValuesChange={(edit: Values) => setEntered((before) => ({ ...before, ...edit }))}
          onFinish={() => sending.isPending || sending.mutate()}
          scrollToFirstError
        >
          {about && <div className="muted">{about}</div>}
          {applying.map(({ name, label, input = <Input />, help, required, half, rare }) => (
            <Form.Item
              key={name}
              name={name}
              label={label}
              extra={help}
              hidden={rare && !showsRare}
              className={half ? "half" : undefined}
              rules={[{ required, message: t("This is required", "此项必填") }]}
            >
              {input}
            </Form.Item>
          ))}
          {!showsRare && applying.some((field) => field.rare) && (
            <div>
              <Button type="dashed" block onClick={() => setShowsRare(true)}>
                {t("More options", "更多选项")}
              </Button>
            </div>
          )}
          {preview?.(values)}
          {sending.error && <Notice tone="bad">{explain(sending.error)}</Notice>}
        </Form>
      )}
    </Modal>
  );
}

/** A blank field is left out, unless it had a value: then it is null, which clears it. */
function collect(fields: Field<Values>[], entered: Values, initial: Values) {
  const values: Values = {};
  const changed: Values = {};
  for (const { name } of fields) {
    const value = entered[name] === "" ? null : (entered[name] ?? null);
    const differs = JSON.stringify(value) !== JSON.stringify(initial[name] ?? null);
    if (differs) changed[name] = value;
    if (differs || value !== null) values[name] = value;
  }
  return { values, changed };
}
