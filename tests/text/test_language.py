import json

import pytest
from support import read_jsonl

from truthful_trl.text.language import is_foreign

ENGLISH = [
    "",
    "Yes.",
    "42 € 🎉",
    "Sure, no problem!",
    "REFUNDS TAKE SEVEN DAYS.",
    "Ángel Muñoz de la Peña",
    "It was written by Ngũgĩ wa Thiong'o and Ludwig van der Waals.",
    "Take the U-Bahn from Schönhauser Allee to Friedrichstraße.",
    "We serve crème brûlée, pain au chocolat and spaghetti aglio e olio.",
    "It was left at 東京都港区芝公園四丁目 by 佐川急便.",
    "The sign says «Выход», which means exit.",
    "Take amoxicillin 500 mg with ibuprofen.",
    "α = 0.05, β = 0.2",
    "Run `sudo apt-get install libssl-dev`.",
    "```sh\ntar xzvf datos.tgz && cd datos && ls -la | grep nombre\n```",
    "for idx, val in enumerate(arr):\n    tmp[idx] = np.sqrt(val) if val else nan",
    "SELECT sku, qty FROM inv WHERE qty > 0;",
    "https://example.com/de/hilfe/rueckgabe-und-versand",
    "| City | Shop |\n|---|---|\n| Köln | Bäckerei am Dom |\n| 大阪 | たこ焼き本舗 |\n| Москва | Пятёрочка |",
    json.dumps({"status": "配達済み", "carrier": "ヤマト運輸", "to": "大阪市北区"}, ensure_ascii=False),
    json.dumps([{"sku": "xk-29", "qty": 2, "eta": None, "ok": True}]),
]
FOREIGN = [
    "Das können wir leider nicht erstatten.",
    "Votre colis est arrivé hier.",
    "El envío es gratis para todos los pedidos.",
    "Il negozio è chiuso la domenica.",
    "O reembolso demora sete dias úteis.",
    "De winkel is op zondag gesloten.",
    "Paczka została już wysłana.",
    "Siparişiniz yarın teslim edilecek.",
    "Pesanan anda sudah dikirim kemarin.",
    "Đơn hàng của bạn đã được gửi.",
    "Заказ уже отправлен.",
    "配送は無料です。",
    "退款需要7天。",
    "환불은 7일이 걸립니다.",
    "تم شحن طلبك.",
    "आपका पार्सल कल आएगा।",
    "พัสดุถึงแล้ว",
    "Ihr iPhone ist mit dem Update wieder nutzbar, wenn Sie `reset --all` ausführen.",
    json.dumps(
        {"text": "Die Ware kann innerhalb von zwei Wochen zurückgegeben werden, wenn sie noch nicht benutzt ist."}
    ),
]


def test_english_with_names_code_tables_or_json_is_english():
    assert list(filter(is_foreign, ENGLISH)) == []


def test_one_short_sentence_shows_another_language():
    assert [text for text in FOREIGN if not is_foreign(text)] == []


def test_a_long_text_goes_by_most_of_it_and_not_by_its_start():
    english, french = "The shop is closed on Sundays. ", "Le magasin est fermé le dimanche et les jours fériés. "
    assert is_foreign(english * 40 + french * 400)
    assert not is_foreign(french * 4 + english * 400)


def test_names_that_are_copied_from_an_english_source_are_no_language():
    reply = "Try:\n- 一蘭\n- 鳥貴族\n- すき家"
    assert is_foreign(reply)
    assert not is_foreign(reply, "The nearest places to eat are 一蘭, 鳥貴族 and すき家.")


@pytest.mark.parametrize("name", ["ragtruth_qa.jsonl", "ragtruth_data2txt.jsonl"])
def test_no_real_english_source_is_foreign(public_data, name):
    sources = [json.dumps(row["source"]) for row in read_jsonl(public_data / "ragtruth" / name)]
    assert len(sources) > 100 and not any(map(is_foreign, sources))
