"""What Vietnamese reviewers' abbreviations, teen code, misspellings and emoticons stand for.

A short form that is also a common word, with or without its diacritics, is left out.
"""

_SHORT_FORMS = {
    # Grammar
    "không": "k ko kh khg kg hk hok hem khum hơm kô khôg hg",
    "được": "dc đc dx đx dk đk đươc đuoc đuợc",
    "nhưng": "nhg nhưg nhưn",
    "nhưng mà": "nhma nma nhm",
    "cũng": "cx cug cũg",
    "rồi": "r rùi ròi gòi goy",
    "với": "vs zới",
    "vậy": "v z zậy dzậy",
    "gì": "j ji",
    "mới": "ms",
    "quá": "wa wá qá",
    "luôn": "lun",
    "lắm": "lém",
    "thôi": "hoy",
    "nhiều": "nhìu",
    "trước": "trc",
    "trong": "trog",
    "đang": "đag",
    "như thế nào": "ntn",
    "bao giờ": "bh bjo",
    "bao nhiêu": "bn bnh",
    "hôm nay": "hnay",
    "hôm qua": "hqua",
    "nói chung": "nchung",
    "thời gian": "tg tgian",
    # People
    "mình": "mk mik mh mjk mìh",
    "tôi": "t",
    "bạn": "b",
    "mọi người": "mn mng",
    "người": "ng ngừi",
    "người ta": "ngta",
    "nhân viên": "nv nvien",
    "chăm sóc khách hàng": "cskh",
    "quản trị viên": "ad admin",
    "nhà phát hành": "nph",
    "nhà sản xuất": "nsx",
    "người giao hàng": "shipper shiper",
    "shop": "sop sốp shốp sóp",
    # Buying
    "sản phẩm": "sp spham",
    "sử dụng": "sd sdung",
    "hạn sử dụng": "hsd",
    "hướng dẫn": "hd",
    "hướng dẫn sử dụng": "hdsd",
    "giao hàng": "ship",
    "miễn phí giao hàng": "freeship",
    "khuyến mãi": "km kmai",
    "quảng cáo": "qc qcao",
    "nhắn tin": "ib inbox nt",
    "trả lời": "rep tl trl",
    "chất lượng": "cluong",
    "chính hãng": "auth",
    "giả": "fake",
    "size": "sz",
    "sữa rửa mặt": "srm",
    "kem chống nắng": "kcn",
    "điện thoại": "dt đt dth đth dthoai",
    "tài khoản": "tk acc nick",
    "mật khẩu": "mkhau",
    "ứng dụng": "app ud",
    "cập nhật": "update",
    "đánh giá": "đg",
    "facebook": "fb",
    # Opinions
    "tốt": "good god gud",
    "ok": "oke okie okê oki okay okela okla ôkê",
    "bình thường": "bth bthg bthuong",
    "biết": "bik",
    "thích": "thik thix",
    "yêu": "iu",
    "muốn": "mún",
    "dễ thương": "cute kute dthw",
    "cảm ơn": "tks thks thanks thank camon",
}
WORDS = {short: full for full, shorts in _SHORT_FORMS.items() for short in shorts.split()}

UNITS = frozenset({"k", "kg", "km", "t", "v", "b", "r", "z", "hd", "ms", "bn"})
"""These are themselves after a number ("50 k") or after one of NAMERS ("vitamin b")."""
NAMERS = frozenset(
    {"size", "sz", "vitamin", "cổ", "chữ", "loại", "mẫu", "cup", "full", "vài", "mấy"}
)

EMOTICONS = {
    "buồn": r"[:=]['-]?\(+(?!\w)|\bt[_.]t\b|-_+-|[😞😔😟😕🙁☹😣😖😫😩😢😭🥲😥😓💔😑😒🙄]",
    "cười": r"[:=;]-?(?:\)+|\]+|d\b|v\b)|\^_*\^|[😀😃😄😁😆😂🤣😊☺🙂😉🤗]",
    "yêu thích": r"<3+(?!\w)|[❤♥😍🥰😘🤩💕💖💗💓💙💚💛💜🧡]",
    "tốt": r"[👍👌💯👏]",
    "tệ": r"[👎💩]",
    "tức giận": r"[😡😠🤬😤]",
    "kinh tởm": r"[🤮🤢]",
}
"""The words for each pattern, which is matched in lower case."""
