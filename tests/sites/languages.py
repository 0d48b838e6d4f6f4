"""The words of a site."""

from dataclasses import dataclass

LABELLED = "name", "id", "town", "price", "weight", "sku", "maker"


@dataclass(frozen=True)
class Language:
    code: str
    title: str
    next: str
    previous: str
    more: str
    total: str
    range: str
    last_page: str
    rounded: str
    nothing: str
    suggestions: str
    outage: str
    sign_in: str
    advert: str
    badge: str
    boast: str  # Numbers that say nothing about the list.
    price: str
    labels: list  # For the columns in LABELLED.
    menu: list
    goods: list
    towns: list
    digits: str = "0123456789"
    direction: str = "ltr"

    def label(self, column):
        return self.labels[LABELLED.index(column)]

    def with_digits(self, text):
        return text.translate(str.maketrans("0123456789", self.digits))


LANGUAGES = [
    Language(
        "en",
        title="Catalogue",
        next="Next",
        previous="Previous",
        more="Load more",
        total="{total} results",
        range="Showing {first}–{last} of {total}",
        last_page="Page {number} of {pages}",
        rounded="About {total} results",
        nothing="We found nothing that matches.",
        suggestions="You may also like",
        outage="Back in a moment",
        sign_in="Sign in to continue",
        advert="Advertisement",
        badge="New",
        boast="Trusted by 12,000 customers since 1998",
        price="${}.{}",
        labels=["Name", "Number", "Town", "Price", "Weight", "Article", "Maker"],
        menu=["Home", "About us", "Contact", "Help"],
        goods=["Kettle", "Lamp", "Cup & saucer", "Chair", "Basket"],
        towns=["Leeds", "York", "Bath", "Derby", "Exeter"],
    ),
    Language(
        "de",
        title="Katalog",
        next="Weiter",
        previous="Zurück",
        more="Mehr laden",
        total="{total} Treffer",
        range="Einträge {first} bis {last} von {total}",
        last_page="Seite {number} von {pages}",
        rounded="Ungefähr {total} Treffer",
        nothing="Dazu haben wir leider nichts gefunden.",
        suggestions="Das könnte Ihnen gefallen",
        outage="Wir sind gleich wieder da",
        sign_in="Bitte melden Sie sich an",
        advert="Anzeige",
        badge="Neu",
        boast="Über 12.000 zufriedene Kunden seit 1998",
        price="{},{} €",
        labels=["Bezeichnung", "Nummer", "Ort", "Preis", "Gewicht", "Artikel", "Hersteller"],
        menu=["Start", "Über uns", "Kontakt", "Hilfe"],
        goods=["Kessel", "Lampe", "Tasse", "Stuhl", "Körbchen"],
        towns=["Köln", "Ulm", "Gießen", "Bonn", "Jena"],
    ),
    Language(
        "fr",
        title="Catalogue",
        next="Suivant",
        previous="Précédent",
        more="Afficher plus",
        total="{total} résultats",
        range="Résultats {first} à {last} sur {total}",
        last_page="Page {number} sur {pages}",
        rounded="Environ {total} résultats",
        nothing="Rien ne correspond à votre demande.",
        suggestions="Vous aimerez aussi",
        outage="Nous revenons dans un instant",
        sign_in="Connectez-vous pour continuer",
        advert="Publicité",
        badge="Nouveau",
        boast="Plus de 12 000 clients depuis 1998",
        price="{},{} €",
        labels=["Nom", "Numéro", "Ville", "Prix", "Poids", "Référence", "Fabricant"],
        menu=["Accueil", "À propos", "Contact", "Aide"],
        goods=["Théière", "Lampe", "Tasse", "Chaise", "Panier"],
        towns=["Nîmes", "Lyon", "Orléans", "Brest", "L'Aigle"],
    ),
    Language(
        "ru",
        title="Каталог",
        next="Далее",
        previous="Назад",
        more="Показать ещё",
        total="Найдено: {total}",
        range="Показаны {first}–{last} из {total}",
        last_page="Страница {number} из {pages}",
        rounded="Найдено около {total}",
        nothing="Здесь пока пусто.",
        suggestions="Вам может понравиться",
        outage="Скоро вернёмся",
        sign_in="Войдите, чтобы продолжить",
        advert="Реклама",
        badge="Новинка",
        boast="Более 12 000 покупателей с 1998 года",
        price="{},{} ₽",
        labels=["Название", "Номер", "Город", "Цена", "Вес", "Артикул", "Изготовитель"],
        menu=["Главная", "О нас", "Контакты", "Помощь"],
        goods=["Чайник", "Лампа", "Чашка", "Стул", "Корзина"],
        towns=["Тверь", "Омск", "Казань", "Пермь", "Сочи"],
    ),
    Language(
        "ja",
        title="商品一覧",
        next="次へ",
        previous="前へ",
        more="もっと見る",
        total="全{total}件",
        range="{total}件中 {first}〜{last}件を表示",
        last_page="{number} / {pages} ページ",
        rounded="約{total}件",
        nothing="お探しの商品はございません。",
        suggestions="おすすめの商品",
        outage="ただいま混み合っています",
        sign_in="ログインしてください",
        advert="広告",
        badge="新着",
        boast="1998年創業、12,000人のお客様",
        price="{}{}円",
        labels=["商品名", "番号", "産地", "価格", "重さ", "品番", "製造元"],
        menu=["ホーム", "会社概要", "お問い合わせ", "ヘルプ"],
        goods=["急須", "電灯", "茶碗", "椅子", "花瓶"],
        towns=["京都", "札幌", "奈良", "金沢", "長崎"],
    ),
    Language(
        "tr",
        title="Katalog",
        next="Sonraki",
        previous="Önceki",
        more="Daha fazla göster",
        total="{total} sonuç",
        range="{total} kayıttan {first}-{last} arası gösteriliyor",
        last_page="Sayfa {number} / {pages}",
        rounded="Yaklaşık {total} sonuç",
        nothing="Aradığınız ürün bizde yok.",
        suggestions="Bunları da beğenebilirsiniz",
        outage="Birazdan döneceğiz",
        sign_in="Devam etmek için giriş yapın",
        advert="Reklam",
        badge="Yeni",
        boast="1998'den beri 12.000 mutlu müşteri",
        price="{},{} ₺",
        labels=["Ad", "Numara", "Şehir", "Fiyat", "Ağırlık", "Stok kodu", "Üretici"],
        menu=["Ana sayfa", "Hakkımızda", "İletişim", "Yardım"],
        goods=["Çaydanlık", "Lamba", "Fincan", "Sandalye", "Sepet"],
        towns=["İzmir", "Şanlıurfa", "Muğla", "Bursa", "Iğdır"],
    ),
    Language(
        "ar",
        title="الدليل",
        next="التالي",
        previous="السابق",
        more="عرض المزيد",
        total="عدد النتائج: {total}",
        range="عرض {first}–{last} من أصل {total}",
        last_page="صفحة {number} من {pages}",
        rounded="حوالي {total} نتيجة",
        nothing="لم نعثر على ما تبحث عنه.",
        suggestions="قد يعجبك أيضا",
        outage="سنعود بعد قليل",
        sign_in="سجل الدخول للمتابعة",
        advert="إعلان",
        badge="جديد",
        boast="أكثر من 12000 عميل منذ 1998",
        price="{}.{} ر.س",
        labels=["الاسم", "الرقم", "المدينة", "السعر", "الوزن", "الرمز", "الصانع"],
        menu=["الرئيسية", "من نحن", "اتصل بنا", "مساعدة"],
        goods=["إبريق", "مصباح", "فنجان", "كرسي", "سلة"],
        towns=["جدة", "عمان", "فاس", "صور", "مسقط"],
        digits="٠١٢٣٤٥٦٧٨٩",
        direction="rtl",
    ),
    Language(
        "fi",
        title="Luettelo",
        next="Seuraava",
        previous="Edellinen",
        more="Näytä lisää",
        total="{total} hakutulosta",
        range="Näytetään {first}–{last} / {total}",
        last_page="Sivu {number}/{pages}",
        rounded="Noin {total} hakutulosta",
        nothing="Haullasi ei löytynyt mitään.",
        suggestions="Saatat pitää myös näistä",
        outage="Palaamme pian",
        sign_in="Kirjaudu sisään jatkaaksesi",
        advert="Mainos",
        badge="Uutuus",
        boast="Yli 12 000 asiakasta vuodesta 1998",
        price="{},{} €",
        labels=["Nimi", "Numero", "Kunta", "Hinta", "Paino", "Tuotekoodi", "Valmistaja"],
        menu=["Etusivu", "Meistä", "Yhteystiedot", "Ohje"],
        goods=["Pannu", "Lamppu", "Kuppi", "Tuoli", "Pöytä"],
        towns=["Oulu", "Jyväskylä", "Turku", "Pori", "Hämeenlinna"],
    ),
]
